package objects

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const hidden = "***"

var secretFields = []string{"data", "stringData"}

// hiddenPaths has the annotations too, since kapp and other tools keep copies of the values there.
var hiddenPaths = [][]string{{"data"}, {"stringData"}, {"metadata", "annotations"}}

func isSecret(o *unstructured.Unstructured) bool {
	return o != nil && o.GetKind() == "Secret" && o.GroupVersionKind().Group == ""
}

// views returns two versions of an object as YAML. Either may be nil. A Secret shows only which values differ.
func views(before, after *unstructured.Unstructured) (string, string) {
	return view(before, after, " (before)"), view(after, before, " (after)")
}

func view(o, other *unstructured.Unstructured, side string) string {
	if o == nil {
		return ""
	}
	shown := WithoutServerFields(o)
	// kubectl keeps a copy of the whole object there, values included.
	unstructured.RemoveNestedField(shown.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	for _, path := range hiddenPaths {
		if _, present, _ := unstructured.NestedFieldNoCopy(shown.Object, path...); !present || !isSecret(o) {
			continue
		}
		values, _, _ := unstructured.NestedMap(shown.Object, path...)
		for key, value := range values {
			values[key] = hidden
			if other == nil {
				continue
			}
			otherValue, found, _ := unstructured.NestedFieldNoCopy(other.Object, append(path, key)...)
			if found && !reflect.DeepEqual(value, otherValue) {
				values[key] = hidden + side
			}
		}
		_ = unstructured.SetNestedMap(shown.Object, values, path...) // the path was just found
	}
	text, _ := yaml.Marshal(shown.Object) // cannot fail on decoded JSON
	return string(text)
}

// withoutSecrets returns an error with each value of the Secrets blanked,
// since servers and webhooks quote what they refuse.
func withoutSecrets(err error, versions ...*unstructured.Unstructured) error {
	var values []string
	for _, o := range versions {
		if isSecret(o) {
			for _, field := range secretFields {
				if entries, isMap := o.Object[field].(map[string]any); isMap {
					// Their keys are no secret, and tell a reader which entry is at fault.
					values = appendSpellings(values, slices.Collect(maps.Values(entries)))
				} else {
					values = appendSpellings(values, o.Object[field])
				}
			}
		}
	}
	if len(values) == 0 {
		return err
	}
	// The longest go first, so that a value inside another leaves no part of that one.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		if value != "" {
			pairs = append(pairs, value, hidden)
		}
	}
	// The cause is dropped as well, so that no caller can unwrap the original text.
	return errors.New(strings.NewReplacer(pairs...).Replace(err.Error()))
}

// appendSpellings adds every form in which a message might quote a value. A malformed Secret may hold any JSON.
func appendSpellings(spellings []string, value any) []string {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		// An unquoted {value} is read as a key.
		for key, inner := range value {
			spellings = appendSpellings(spellings, []any{key, inner})
		}
	case []any:
		for _, inner := range value {
			spellings = appendSpellings(spellings, inner)
		}
	default:
		text := fmt.Sprint(value)
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			decoded = nil
		}
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(text)))
		for _, form := range []string{text, string(decoded)} {
			spellings = append(spellings, form, strings.TrimSpace(form), strings.Trim(strconv.Quote(form), `"`))
		}
	}
	return spellings
}
