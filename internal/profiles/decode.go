package profiles

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/suggest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A decoder fills Go values from nodes by their JSON tags. Unlike the JSON and
// YAML libraries it reports every problem, each with its line and the nearest right word.
type decoder struct {
	file string
	// autovpa allows what that operator ignored.
	autovpa  bool
	problems finding.List
	// nodes holds where each path was set: its key, or its list element.
	nodes       map[string]*yaml.Node
	percentages []Percentage
	container   string
}

func newDecoder(file string, autovpa bool) *decoder {
	return &decoder{file: file, autovpa: autovpa, nodes: map[string]*yaml.Node{}}
}

// position returns where a path, or else its nearest ancestor, was set.
func (d *decoder) position(path string) finding.Position {
	for ; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if n := d.nodes[path]; n != nil {
			return finding.Position{File: d.file, Line: n.Line}
		}
	}
	return finding.Position{File: d.file}
}

func (d *decoder) fail(path, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if path != "" {
		message = path + ": " + message
	}
	d.problems = append(d.problems, finding.Errorf(d.position(path), "%s", message))
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, path string) {
	if yaml.IsNull(n) {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *resource.Quantity:
		d.decodeQuantity(n, target, path)
		return
	case *corev1.ResourceList:
		d.decodeBounds(n, target, path)
		return
	}
	if hasOwnEncoding(v.Type()) {
		d.decodeAsJSON(n, v, path)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), path)
	case reflect.Struct:
		d.decodeStruct(n, v, path)
	case reflect.Map:
		d.decodeMap(n, v, path)
	case reflect.Slice:
		d.decodeSlice(n, v, path)
	case reflect.String:
		if d.expect(n, yaml.ScalarNode, path) {
			v.SetString(d.choose(v.Type(), yaml.Text(n), path))
		}
	case reflect.Bool:
		truth, err := suggest.Choose(yaml.Text(n), []string{"true", "false"}, boolSynonyms)
		if err != nil {
			d.fail(path, "%v", err)
		}
		v.SetBool(truth == "true")
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		number, err := strconv.ParseInt(yaml.Text(n), 10, v.Type().Bits())
		if err != nil {
			d.fail(path, "%.40q is not a whole number of at most %d bits", n.Value, v.Type().Bits())
		}
		v.SetInt(number)
	default:
		d.decodeAsJSON(n, v, path)
	}
}

// hasOwnEncoding is true for a type whose JSON does not follow from its Go shape, such as metav1.Duration.
func hasOwnEncoding(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) ||
		t.Kind() == reflect.Map && t.Key().Kind() != reflect.String ||
		t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// decodeAsJSON reads a value as the API server would. It serves the types that a later VPA may add.
func (d *decoder) decodeAsJSON(n *yaml.Node, v reflect.Value, path string) {
	text, err := yaml.JSON(n, yaml.Modern)
	if err == nil {
		err = json.Unmarshal(text, v.Addr().Interface())
	}
	if err != nil {
		d.fail(path, "%.200v; write it as a VPA would have it", err)
	}
}

func (d *decoder) expect(n *yaml.Node, kind yaml.Kind, path string) bool {
	shapes := map[yaml.Kind]string{
		yaml.ScalarNode:   "a single value",
		yaml.SequenceNode: "a list, as in [a, b]",
		yaml.MappingNode:  "a map of keys and values",
	}
	if n.Kind != kind {
		d.fail(path, "this must be %s", shapes[kind])
	}
	return n.Kind == kind
}

func (d *decoder) choose(t reflect.Type, text, path string) string {
	value, err := choose(t, text)
	if err != nil {
		d.fail(path, "%v", err)
	}
	return value
}

// choose returns the right spelling of a value of an enumerated type, and any other text as it is.
func choose(t reflect.Type, text string) (string, error) {
	values, enumerated := choices[t]
	if !enumerated {
		return text, nil
	}
	return suggest.Choose(text, values, synonyms[t])
}

// keyedField is a struct field under the key that sets it.
type keyedField struct {
	key string
	reflect.StructField
}

func fieldsOf(t reflect.Type) (fields []keyedField) {
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" && key != "targetRef" {
			fields = append(fields, keyedField{key, field})
		}
	}
	return fields
}

func (d *decoder) decodeStruct(n *yaml.Node, v reflect.Value, path string) {
	if !d.expect(n, yaml.MappingNode, path) {
		return
	}
	fields := fieldsOf(v.Type())
	for key, value := range yaml.Pairs(n) {
		if i := slices.IndexFunc(fields, func(f keyedField) bool { return f.key == key.Value }); i >= 0 {
			d.decode(value, fieldAt(v, fields[i].Index), d.enter(path, key))
		} else {
			d.unknownKey(v.Type(), path, key)
		}
	}
	for _, field := range fields {
		if field.Tag.Get("required") != "" && fieldAt(v, field.Index).IsZero() {
			d.fail(path, "%s is missing; add it", field.key)
		}
	}
}

// fieldAt is FieldByIndex, but allocates an embedded pointer that is nil.
func fieldAt(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v
}

func (d *decoder) enter(path string, key *yaml.Node) string {
	path = strings.TrimPrefix(path+"."+key.Value, ".")
	d.nodes[path] = key
	return path
}

func (d *decoder) unknownKey(in reflect.Type, path string, key *yaml.Node) {
	var known []string
	for _, field := range fieldsOf(in) {
		known = append(known, field.key)
	}
	fix, inProfile := suggest.Fix(key.Value, known), in == reflect.TypeFor[profileFile]()
	switch {
	case in == reflect.TypeFor[metadata](), inProfile && key.Value == "targetRef" && d.autovpa:
		return
	case inProfile && key.Value == "targetRef":
		fix = "remove it: each VPA targets the workload that opted in"
	case key.Value == "spec":
		fix = "move what is under it one level up"
	case inProfile && (key.Value == "updateMode" || key.Value == "minReplicas"):
		fix = "put it under updatePolicy"
	case inProfile && key.Value == "containerPolicies":
		fix = "put it under resourcePolicy"
	}
	d.fail(d.enter(path, key), "unknown key %.100q; %s", key.Value, fix)
}

func (d *decoder) decodeMap(n *yaml.Node, v reflect.Value, path string) {
	if !d.expect(n, yaml.MappingNode, path) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range yaml.Pairs(n) {
		entry, element := d.enter(path, key), reflect.New(v.Type().Elem()).Elem()
		d.decode(value, element, entry)
		d.checkMapKey(v.Type().Key(), key.Value, entry)
		v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), element)
	}
}

// checkMapKey allows one spelling only: a second would slip past inheritance and the check for repeated keys.
func (d *decoder) checkMapKey(t reflect.Type, key, path string) bool {
	known, enumerated := choices[t]
	if enumerated && !slices.Contains(known, key) {
		d.fail(path, "unknown key %.100q; %s", key, suggest.Fix(key, known))
		return false
	}
	return true
}

func (d *decoder) decodeSlice(n *yaml.Node, v reflect.Value, path string) {
	if !d.expect(n, yaml.SequenceNode, path) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	isPolicy := v.Type().Elem() == reflect.TypeFor[vpav1.ContainerResourcePolicy]()
	seen := map[string]bool{}
	for i, element := range n.Content {
		label := strconv.Itoa(i)
		if name := yaml.Text(element, "containerName"); name != "" {
			label, d.container = name, name
		}
		entry := path + "[" + label + "]"
		d.nodes[entry] = element
		switch {
		case yaml.IsNull(element):
			d.fail(entry, "this entry is empty; fill it or remove it")
		case seen[label]:
			d.fail(entry, "a second policy for this container, which VPA would ignore; merge the two")
		case isPolicy && label != d.container && yaml.IsMap(element):
			d.fail(entry, `containerName is missing; name a container, or "*" for all`)
		}
		seen[label] = true
		d.decode(element, v.Index(i), entry)
	}
}

func (d *decoder) decodeQuantity(n *yaml.Node, into *resource.Quantity, path string) {
	if !d.expect(n, yaml.ScalarNode, path) {
		return
	}
	var err error
	if *into, err = quantity.Parse(n.Value); err != nil {
		d.fail(path, "%v", err)
	}
}

// decodeBounds sets percentages aside, since VPA's types have no place for them.
func (d *decoder) decodeBounds(n *yaml.Node, into *corev1.ResourceList, path string) {
	if !d.expect(n, yaml.MappingNode, path) {
		return
	}
	*into = corev1.ResourceList{}
	for key, value := range yaml.Pairs(n) {
		entry, name := d.enter(path, key), corev1.ResourceName(key.Value)
		if !d.checkMapKey(reflect.TypeOf(name), key.Value, entry) || yaml.IsNull(value) {
			continue
		}
		if !d.expect(value, yaml.ScalarNode, entry) {
			continue
		}
		switch bound, err := quantity.ParseBound(name, value.Value); {
		case err != nil:
			d.fail(entry, "%v", err)
		case bound.Percent != 0:
			d.percentages = append(d.percentages, Percentage{
				Container: d.container,
				Max:       strings.HasSuffix(path, "maxAllowed"),
				Resource:  name,
				Percent:   bound.Percent,
			})
		default:
			(*into)[name] = bound.Amount
		}
	}
}
