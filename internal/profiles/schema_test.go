package profiles_test

import (
	"bytes"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/profiles"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	text, err := profiles.Schema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

func validate(t *testing.T, schema *jsonschema.Schema, config []byte) error {
	t.Helper()
	text, err := yaml.YAMLToJSON(config)
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(document)
}

func TestSchemaAgreesWithParse(t *testing.T) {
	schema := compileSchema(t)
	for _, text := range goodConfigs {
		if err := validate(t, schema, []byte(head+text)); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
	for _, c := range misshapenConfigs {
		if validate(t, schema, []byte(head+c.text)) == nil {
			t.Errorf("the schema accepts:\n%s", c.text)
		}
	}
}

func TestConfigsKnowEveryCheck(t *testing.T) {
	var names []string
	for _, check := range checks.All {
		names = append(names, check.Name)
	}
	slices.Sort(names)
	if diff := cmp.Diff(names, slices.Sorted(maps.Keys(compileSchema(t).Properties["checks"].Properties))); diff != "" {
		t.Errorf("the checks and the names in the schema differ:\n%s", diff)
	}
}

func TestConfigPage(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/config.md")
	if err != nil {
		t.Fatal(err)
	}
	schema := compileSchema(t)
	for key := range schema.Properties {
		if !bytes.Contains(page, []byte("`"+key)) {
			t.Errorf("the page does not describe %s", key)
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").
		FindAllSubmatch(bytes.Split(page, []byte("\n## "))[1], -1) {
		for key := range strings.SplitSeq(strings.ReplaceAll(string(row[1]), "`", ""), ", ") {
			if top, _, _ := strings.Cut(key, "."); schema.Properties[top] == nil {
				t.Errorf("the page shows %s, which a config does not take", key)
			}
		}
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Error("the page has no examples")
	}
	for _, example := range examples {
		if _, err := profiles.Parse("example", example[1]); err != nil {
			t.Errorf("%s\n%v", example[1], err)
		}
	}
}
