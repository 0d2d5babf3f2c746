package profiles

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// jsonSchema is the part of JSON Schema draft 7 that describes a config.
type jsonSchema struct {
	Dialect     string                 `json:"$schema,omitempty"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Type        []string               `json:"type,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Pattern     string                 `json:"pattern,omitempty"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	Patterned   map[string]*jsonSchema `json:"patternProperties,omitempty"`
	Open        *bool                  `json:"additionalProperties,omitempty"`
	Required    []string               `json:"required,omitempty"`
}

// Schema returns a JSON Schema of the config, for editors. It is made from the types that Parse fills.
func Schema() ([]byte, error) {
	root := schemaOf(reflect.TypeFor[file]())
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Title = configKind
	root.Type = []string{"object"}
	root.Properties["apiVersion"].Enum = []string{configAPIVersion}
	root.Properties["kind"].Enum = []string{configKind}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// nullable allows null as well, which is how a profile drops what it inherits.
func nullable(types ...string) *jsonSchema { return &jsonSchema{Type: append(types, "null")} }

func schemaOf(t reflect.Type) *jsonSchema {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		s := nullable("string", "number")
		s.Pattern = `^\s*\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2}| *%)?\s*$`
		return s
	case t == reflect.TypeFor[numberText]():
		return nullable("string", "number")
	case choices[t] != nil:
		return enumSchema(t)
	case hasOwnEncoding(t):
		return &jsonSchema{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Struct:
		return structSchema(t)
	case reflect.Map:
		return mapSchema(t)
	case reflect.Slice:
		s := nullable("array")
		s.Items = schemaOf(t.Elem())
		s.Items.Type = slices.DeleteFunc(s.Items.Type, func(name string) bool { return name == "null" })
		return s
	case reflect.String:
		return nullable("string")
	case reflect.Bool:
		return nullable("boolean")
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return nullable("integer")
	default:
		return &jsonSchema{}
	}
}

// enumSchema offers the right spellings for completion, and accepts all that Parse does.
func enumSchema(t reflect.Type) *jsonSchema {
	var spellings []string
	for _, word := range slices.Concat(choices[t], slices.Sorted(maps.Keys(synonyms[t]))) {
		var anyCase strings.Builder
		for letter := range strings.SplitSeq(word, "") {
			anyCase.WriteString("[" + strings.ToUpper(letter) + strings.ToLower(letter) + "]")
		}
		spellings = append(spellings, anyCase.String())
	}
	loose := nullable("string")
	loose.Pattern = "^(" + strings.Join(spellings, "|") + ")$"
	if synonyms[t] != nil {
		loose.Type = append(loose.Type, "boolean")
	}
	return &jsonSchema{AnyOf: []*jsonSchema{{Enum: choices[t]}, loose}}
}

func structSchema(t reflect.Type) *jsonSchema {
	s := nullable("object")
	s.Properties, s.Open = map[string]*jsonSchema{}, new(t == reflect.TypeFor[metadata]())
	for _, field := range fieldsOf(t) {
		s.Properties[field.key] = schemaOf(field.Type)
		s.Properties[field.key].Description = field.Tag.Get("doc")
		if field.Tag.Get("required") != "" || field.key == "containerName" {
			s.Required = append(s.Required, field.key)
		}
	}
	return s
}

func mapSchema(t reflect.Type) *jsonSchema {
	s := nullable("object")
	if choices[t.Key()] == nil {
		s.Patterned = map[string]*jsonSchema{".*": schemaOf(t.Elem())}
		return s
	}
	s.Properties, s.Open = map[string]*jsonSchema{}, new(false)
	for _, key := range choices[t.Key()] {
		s.Properties[key] = schemaOf(t.Elem())
	}
	return s
}
