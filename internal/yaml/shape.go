package yaml

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"
	"time"
)

// A Misfit is a node that its field's Go type could not take.
type Misfit struct {
	Path string
	Line int
	// Wanted is what belongs there, as in "a list".
	Wanted string
}

// MisfitOf returns the first in a tree, or nil. It passes over the keys that the type lacks, and makes no value.
func MisfitOf(n *Node, t reflect.Type) *Misfit {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := shapeOf(t)
	switch {
	case IsNull(n) || s.fits == nil:
		return nil
	case !s.fits(n):
		return &Misfit{Line: n.Line, Wanted: s.wanted}
	}
	for key, value := range Pairs(n) {
		below := s.fields[key.Value]
		if t.Kind() == reflect.Map {
			below = t.Elem()
		}
		if below == nil {
			continue
		}
		if m := MisfitOf(value, below); m != nil {
			m.Path = strings.TrimSuffix(key.Value+"."+m.Path, ".")
			return m
		}
	}
	for _, element := range Elements(n) {
		if m := MisfitOf(element, t.Elem()); m != nil {
			return m
		}
	}
	return nil
}

type shape struct {
	wanted string
	// fits is nil if anything does.
	fits   func(*Node) bool
	fields map[string]reflect.Type
}

var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	known, found := shapes.Load(t)
	if !found {
		known, _ = shapes.LoadOrStore(t, newShape(t))
	}
	s, _ := known.(*shape)
	return s
}

func newShape(t reflect.Type) *shape {
	isScalar := func(n *Node) bool { return n.Kind == ScalarNode }
	hasTag := func(tags string) func(*Node) bool {
		return func(n *Node) bool { return isScalar(n) && strings.Contains(tags, n.ShortTag()) }
	}
	switch kind := t.Kind(); {
	case t.Name() == "Time":
		return &shape{wanted: "a time, such as 2026-12-30T12:00:00Z", fits: func(n *Node) bool {
			_, err := time.Parse(time.RFC3339, n.Value)
			return err == nil
		}}
	case t.Name() == "Quantity", t.Name() == "IntOrString", kind == reflect.String:
		return &shape{wanted: "a single value", fits: isScalar}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &shape{}
	case kind == reflect.Bool:
		return &shape{wanted: "true or false", fits: hasTag("!!bool")}
	case kind >= reflect.Int && kind <= reflect.Float64:
		return &shape{wanted: "a number", fits: hasTag("!!int !!float")}
	case kind == reflect.Slice:
		return &shape{wanted: "a list", fits: func(n *Node) bool { return n.Kind == SequenceNode }}
	case kind == reflect.Map:
		return &shape{wanted: "a map", fits: IsMap}
	case kind != reflect.Struct:
		return &shape{}
	}
	s := &shape{"a map", IsMap, map[string]reflect.Type{}}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(s.fields, shapeOf(field.Type).fields)
		} else {
			s.fields[name] = field.Type
		}
	}
	return s
}
