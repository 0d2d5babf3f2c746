package kube

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Heap is a setting that lets a runtime's heap grow to a fixed size, whatever its container has.
type Heap struct {
	// Setting is as it is written, such as -Xmx2g.
	Setting string
	Bytes   int64
	// key is the name of its entry in a ConfigMap.
	key string
}

// A heapSource is a heap, or the ConfigMap that may hold one. With no key, any entry of that counts.
type heapSource struct {
	Heap
	container, configMap string
}

// Each has the setting, its number and its unit as groups.
var (
	javaHeap = regexp.MustCompile(`(?:^|[\s"'=])((?:-Xmx|-XX:MaxHeapSize=)([0-9]{1,12})([kKmMgG]?))\b`)
	nodeHeap = regexp.MustCompile(`(--max[-_]old[-_]space[-_]size[= ]([0-9]{1,8})())\b`)
	goHeap   = regexp.MustCompile(`\b(GOMEMLIMIT=([0-9]{1,12})(?:([KMG])iB|B)?)\b`)
)

var heapSyntaxes = []struct {
	// hint spares most texts the pattern.
	hint    string
	pattern *regexp.Regexp
	// unit is that of a number with none.
	unit string
}{{"-X", javaHeap, ""}, {"--max", nodeHeap, "m"}, {"GOMEMLIMIT=", goHeap, ""}}

// findHeap returns the last setting in a text, as that is the one that a runtime obeys.
func findHeap(text string) (Heap, bool) {
	const largest = 1 << 50
	for _, syntax := range heapSyntaxes {
		if !strings.Contains(text, syntax.hint) {
			continue
		}
		matches := syntax.pattern.FindAllStringSubmatch(text, -1)
		if len(matches) == 0 {
			continue
		}
		last := matches[len(matches)-1]
		number, _ := strconv.ParseInt(last[2], 10, 64) // the pattern allows only what fits
		shift := map[string]int{"k": 10, "m": 20, "g": 30}[strings.ToLower(last[3]+syntax.unit)]
		return Heap{Setting: strings.Clone(last[1]), Bytes: number << shift}, number > 0 && number < largest>>shift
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

func readHeapSources(containers []*yaml.Node) (sources []heapSource) {
	for _, container := range containers {
		for _, source := range heapSourcesOf(container) {
			source.container = yaml.Text(container, "name")
			sources = append(sources, source)
		}
	}
	return sources
}

// heapSourcesOf returns the weakest first.
func heapSourcesOf(container *yaml.Node) (sources []heapSource) {
	for _, from := range yaml.Elements(container, "envFrom") {
		if name := yaml.Text(from, "configMapRef", "name"); name != "" {
			sources = append(sources, heapSource{configMap: name})
		}
	}
	for _, variable := range yaml.Elements(container, "env") {
		if ref := yaml.Get(variable, "valueFrom", "configMapKeyRef"); ref != nil {
			sources = append(sources, heapSource{Heap: Heap{key: yaml.Text(ref, "key")}, configMap: yaml.Text(ref, "name")})
		} else if heap, found := heapOfVariable(yaml.Text(variable, "name"), yaml.Text(variable, "value")); found {
			sources = append(sources, heapSource{Heap: heap})
		}
	}
	var words []string
	for _, field := range []string{"command", "args"} {
		for _, word := range yaml.Elements(container, field) {
			words = append(words, word.Value)
		}
	}
	if heap, found := findHeap(strings.Join(words, " ")); found {
		sources = append(sources, heapSource{Heap: heap})
	}
	return sources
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

// Heap returns the fixed heap of one of a workload's containers. Its Bytes are zero if there is none.
func (g *Graph) Heap(w *Workload, container string) (heap Heap) {
	for _, source := range w.Template.heaps {
		if source.container != container {
			continue
		}
		if source.Bytes > 0 {
			heap = source.Heap
		}
		for _, entry := range g.heaps[Key{ConfigMapKind, g.Namespace(w.Object), source.configMap}] {
			if source.key == "" || source.key == entry.key {
				heap = entry
			}
		}
	}
	return heap
}
