package reference

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

var (
	codeSpan = regexp.MustCompile("`[\\w.\\[\\]]+`|\"\\w+\":")
	word     = regexp.MustCompile(`\w+`)
)

// JSONKeys fails for each key that a section of the page on JSON shows, and that none of some types has.
// values has the section's words that are no keys.
func JSONKeys(t *testing.T, heading, values string, types ...reflect.Type) {
	t.Helper()
	page := testtools.ReadFile(t, filepath.Join(testtools.Root(), "docs", "reference", "json.md"))
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	known := strings.Fields(values)
	for _, each := range types {
		known = append(known, keysOf(each)...)
	}
	shown := word.FindAllString(strings.Join(codeSpan.FindAllString(section, -1), " "), -1)
	if len(shown) == 0 {
		t.Errorf("the page shows no key under %s", heading)
	}
	for _, key := range shown {
		if !slices.Contains(known, key) {
			t.Errorf("the page shows %s under %s, which is not printed", key, heading)
		}
	}
}

func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" && (key != "" || field.Anonymous) {
				keys = append(append(keys, key), keysOf(field.Type)...)
			}
		}
	}
	return keys
}
