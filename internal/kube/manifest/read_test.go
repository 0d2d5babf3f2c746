package manifest

import (
	"reflect"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

func TestErrorsNamePlaceAndCause(t *testing.T) {
	const head = "apiVersion: v1\nkind: Service\n"
	for _, c := range []struct{ input, want string }{
		{head + "---\n" + head + "a: b: c\n", "in:6: error: invalid YAML: mapping values are not allowed"},
		{head + "metadata:\n\tname: a\n", "in:4: error: a tab indents this line"},
		{head + "a: 1\nb: 2\na: 3\n", `in:5: error: key "a" is repeated from line 3`},
		{`{"kind": "A",` + "\n" + `"kind": "B"}`, `in:2: error: key "kind" is repeated from line 1`},
		{
			head + "metadata:\n  {{- include \"labels\" . | nindent 2 }}\n",
			"in:4: error: this is an unrendered template",
		},
		{head + "image: {{ .Values.image }}:{{ .Values.tag }}\n", "in:3: error: this is an unrendered template"},
		{"```yaml\n" + head + "```\n", "in:1: error: this line is a Markdown fence"},
		{"apiVersion: v1\nkind:\u00a0Service\nmetadata: {}\n", "in:2: error: this line has a no-break space"},
		{"{\n  // web\n  \"kind\": \"Service\"\n}\n", "in:2: error: neither YAML nor JSON has this kind of comment"},
		{head + "a: *b\n", "an alias in this document has no anchor"},
		{head + "a: &a [*a]\n", "in:3: error: an alias refers to a value that holds it"},
		{head + "a: {<<: b}\n", "in:3: error: << merges something that is not a map"},
		{head + "a: caf\xe9\n", "in:3: error: the text is neither UTF-8, nor UTF-16"},
		{"a\x00:\x00", "in:1: error: the text is neither UTF-8, nor UTF-16 with a byte order mark"},
		{"Error: accumulating resources\n", "in:1: error: this is not a Kubernetes object: it has no apiVersion"},
		{
			"kind: List\nitems:\n- {apiVersion: v1, kind: A}\n- {apiVersion: v1}\n",
			"in:4: error: this is not a Kubernetes object: it has no kind",
		},
		{
			"apiVersion: apps/v1\nkind: Deployment\nmetadata:\nname: web\n",
			"in:1: error: Deployment: metadata.name is missing",
		},
		{
			head + "metadata:\n  annotations: vpagen.dev/profile=web\n",
			"in:4: error: Service: metadata.annotations is not a map",
		},
		{
			head + "metadata: {name: \"a\\n\\e[2J\", labels: a}\n",
			`in:3: error: Service a\n\x1b[2J: metadata.labels is not a map`,
		},
	} {
		if _, err := (Reader{}).Read("in", []byte(c.input)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q\ngot  %v\nwant %s", c.input, err, c.want)
		}
	}
}

func TestAListMayBeLargerThanAnObject(t *testing.T) {
	item := "- {apiVersion: v1, kind: ConfigMap}\n#" + strings.Repeat("x", yaml.MaxObjectBytes/2) + "\n"
	documents, err := Reader{}.Read("in", []byte("kind: List\nitems:\n"+item+item))
	if err != nil || len(Items(documents)) != 2 {
		t.Fatalf("%d items: %v", len(Items(documents)), err)
	}
}

func TestAStoredStreamReadsAsItsText(t *testing.T) {
	text := []byte(`# only a comment
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, labels: &labels {on: "010", b: 1.50}}
spec: {replicas: 0x2, template: {metadata: {labels: *labels}, spec: {containers: [{name: c}]}}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: b}}]}
`)
	reader := Reader{Keep: func(*kube.Object) bool { return true }}
	want, err := reader.Read("f", text)
	stored, ok := Load(Store(text))
	got, storedErr := reader.ReadStored("f", stored)
	if err != nil || storedErr != nil || !ok || !reflect.DeepEqual(Objects(want), Objects(got)) ||
		len(Items(got)) != 2 {
		t.Fatalf("got %v and %v, want %v and %v", got, storedErr, want, err)
	}
	if !reflect.DeepEqual(yaml.Flatten(Items(got)[0].Node), yaml.Flatten(Items(want)[0].Node)) {
		t.Error("the trees differ")
	}
}
