package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Heap is a setting that lets a runtime's heap grow to a fixed size, whatever its container has.
type Heap struct {
	// Setting is as it is written, such as -Xmx2g.
	Setting string
	Bytes   int64
	// Initial is true for a size that the heap starts at, and may grow from.
	Initial bool
	// FromRequest is true if the container is told its request of memory, from which it may size a heap.
	FromRequest bool
	// FromLimit names a setting by which it reads its limit of memory as it starts, if it has one.
	FromLimit string
	// key is the name of its entry in a ConfigMap.
	key string
}

// A heapSource is a heap setting, or a ConfigMap that may hold one. With no key, any entry of the ConfigMap counts.
type heapSource struct {
	Heap
	container, configMap string
}

// Each pattern captures the whole setting, its number and its unit.
var (
	javaHeap    = regexp.MustCompile(`(?:^|[\s"'=]|-J)((?:-Xmx|-XX:MaxHeapSize=)([0-9]{1,12})([kKmMgG]?))\b`)
	initialHeap = regexp.MustCompile(`(?:^|[\s"'=]|-J)((?:-Xms|-XX:InitialHeapSize=)([0-9]{1,12})([kKmMgG]?))\b`)
	nodeHeap    = regexp.MustCompile(`(--max[-_]old[-_]space[-_]size[= ]([0-9]{1,8})())\b`)
	heapShare   = regexp.MustCompile(`-XX:MaxRAM(?:Percentage|Fraction)=[0-9.]+`)
	goHeap      = regexp.MustCompile(`\b(GOMEMLIMIT=([0-9]{1,12})(?:([KMG])iB|B)?)\b`)
)

// commentLine matches a comment in a file such as jvm.options.
var commentLine = regexp.MustCompile(`(?m)^\s*#.*`)

var heapSyntaxes = []struct {
	// hint is in every match. Looking for it first spares most texts the slower pattern.
	hint    string
	pattern *regexp.Regexp
	// unit applies to a number that has none.
	unit string
}{
	{"-X", javaHeap, ""},
	{"--max", nodeHeap, "m"},
	{"GOMEMLIMIT=", goHeap, ""},
	{"-X", initialHeap, ""},
}

var unitShifts = map[string]int{"k": 10, "m": 20, "g": 30}

// findHeap returns the last setting in a text, as that is the one that a runtime obeys.
func findHeap(text string) (Heap, bool) {
	const maxBytes = 1 << 50
	for _, syntax := range heapSyntaxes {
		if !strings.Contains(text, syntax.hint) {
			continue
		}
		matches := syntax.pattern.FindAllStringSubmatch(commentLine.ReplaceAllString(text, ""), -1)
		if len(matches) == 0 {
			continue
		}
		last := matches[len(matches)-1]
		number, _ := strconv.ParseInt(last[2], 10, 64) // the pattern allows only what fits
		shift := unitShifts[strings.ToLower(last[3]+syntax.unit)]
		heap := Heap{Setting: strings.Clone(last[1]), Bytes: number << shift, Initial: syntax.pattern == initialHeap}
		return heap, number > 0 && number < maxBytes>>shift
	}
	if strings.Contains(text, "-XX:MaxRAM") {
		setting := strings.Clone(heapShare.FindString(commentLine.ReplaceAllString(text, "")))
		return Heap{FromLimit: setting}, setting != ""
	}
	return Heap{}, false
}

// heapOfVariable looks at an environment variable.
func heapOfVariable(name, value string) (Heap, bool) {
	if name == "GOMEMLIMIT" {
		value = name + "=" + value
	}
	return findHeap(value)
}

func readHeapSources(pod *yaml.Node) (sources []heapSource) {
	for _, container := range yaml.Elements(pod, "containers") {
		for _, source := range heapSourcesOf(container, yaml.Elements(pod, "volumes")) {
			source.container = yaml.Text(container, "name")
			sources = append(sources, source)
		}
	}
	return sources
}

// heapSourcesOf returns the heap of the command line alone, if it has one, since that outranks the rest.
func heapSourcesOf(container *yaml.Node, volumes []*yaml.Node) (sources []heapSource) {
	variables := yaml.Elements(container, "env")
	var words []string
	for _, word := range slices.Concat(yaml.Elements(container, "command"), yaml.Elements(container, "args")) {
		words = append(words, word.Value)
	}
	if heap, found := findHeap(expandSizeReference(strings.Join(words, " "), variables)); found {
		sources = []heapSource{{Heap: heap}}
		if !heap.Initial && heap.Bytes > 0 {
			return sources
		}
	}
	for _, variable := range variables {
		switch name := yaml.Text(variable, "name"); yaml.Text(variable, "valueFrom", "resourceFieldRef", "resource") {
		case "requests.memory":
			sources = append(sources, heapSource{Heap: Heap{Setting: name, FromRequest: true}})
		case "limits.memory":
			sources = append(sources, heapSource{Heap: Heap{FromLimit: name}})
		}
		if ref := yaml.Get(variable, "valueFrom", "configMapKeyRef"); ref != nil {
			entry := Heap{key: yaml.Text(ref, "key")}
			sources = append(sources, heapSource{Heap: entry, configMap: yaml.Text(ref, "name")})
			continue
		}
		value := expandSizeReference(yaml.Text(variable, "value"), variables)
		if heap, found := heapOfVariable(yaml.Text(variable, "name"), value); found {
			sources = append(sources, heapSource{Heap: heap})
		}
	}
	for _, from := range yaml.Elements(container, "envFrom") {
		sources = append(sources, heapSource{configMap: yaml.Text(from, "configMapRef", "name")})
	}
	mounted := map[string]bool{}
	for _, mount := range yaml.Elements(container, "volumeMounts") {
		mounted[yaml.Text(mount, "name")] = true
	}
	for _, volume := range volumes {
		if mounted[yaml.Text(volume, "name")] {
			sources = append(sources, heapSource{configMap: yaml.Text(volume, "configMap", "name")})
		}
	}
	return slices.DeleteFunc(sources, func(s heapSource) bool { return s == heapSource{} })
}

// sizeReference is a $(VARIABLE) that stands for the size of a heap.
var sizeReference = regexp.MustCompile(`(-Xm[xs]|[sS]ize=)\$\((\w+)\)`)

// expandSizeReference replaces the first sizeReference with its value, as the kubelet does.
func expandSizeReference(text string, variables []*yaml.Node) string {
	if !strings.Contains(text, "$(") {
		return text
	}
	match := sizeReference.FindStringSubmatch(text)
	for _, variable := range variables {
		if match != nil && yaml.Text(variable, "name") == match[2] {
			return strings.Replace(text, match[0], match[1]+yaml.Text(variable, "value"), 1)
		}
	}
	return text
}

func readConfigHeaps(data *yaml.Node) (heaps []Heap) {
	for key, value := range yaml.Pairs(data) {
		if heap, found := heapOfVariable(key.Value, value.Value); found {
			heap.key = key.Value
			heaps = append(heaps, heap)
		}
	}
	return heaps
}

// Heap returns the largest fixed heap of one of a workload's containers. Its Bytes are zero if there is none.
func (g *Graph) Heap(w *Workload, container string) Heap {
	if heap := g.HeapIn(w.Object, w.Template, container); !heap.Initial {
		return heap
	}
	return Heap{}
}

// HeapIn is Heap for any of an object's templates, which may be nil. It also takes an initial size.
func (g *Graph) HeapIn(o *Object, template *Template, container string) (heap Heap) {
	var told Heap
	take := func(found Heap) {
		told.FromRequest = told.FromRequest || found.FromRequest
		told.FromLimit = cmp.Or(told.FromLimit, found.FromLimit)
		if found.Bytes > heap.Bytes {
			heap = found
		}
	}
	for _, source := range cmp.Or(template, &Template{}).heaps {
		if source.container != container {
			continue
		}
		take(source.Heap)
		for _, entry := range g.heaps[Key{ConfigMapKind, g.Namespace(o), source.configMap}] {
			if source.key == "" || source.key == entry.key {
				take(entry)
			}
		}
	}
	heap.FromRequest, heap.FromLimit = told.FromRequest, told.FromLimit
	return heap
}
