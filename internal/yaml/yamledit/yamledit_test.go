package yamledit

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// setRequests sets both requests of the container app, in the object named web.
func setRequests(data []byte) ([]byte, error) {
	documents, err := manifest.Reader{}.Read("test", data)
	if err != nil {
		return nil, err
	}
	file, err := Open("test", data)
	if err != nil {
		return nil, err
	}
	for _, o := range manifest.Objects(documents) {
		if o.Name != "web" {
			continue
		}
		for _, set := range [][2]string{{"cpu", "7m"}, {"memory", "9Mi"}} {
			slot, err := file.Find(o.Ref, o.Position.Line, "spec", "containers", "app", "resources", "requests", set[0])
			if err != nil {
				return nil, err
			}
			slot.Set(set[1])
		}
	}
	text, err := file.Edited()
	if err != nil {
		return nil, err
	}
	return file.Encode(text)
}

const head = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n"

// In each layout, «old|new» marks all that may change.
var layouts = map[string]string{
	"comments and quotes": head + `  - name: app # é
    resources:
      requests:   # why
        memory: '«1Gi|9Mi»'    # measured
        # a core
        cpu:   "«1|7m»"
`,
	"a number": head + `  - name: app
    resources: {requests: {cpu: «0.5|7m», memory: «1e9|9Mi»}}
`,
	"after wide characters": head +
		`  - {name: app, args: ["日本é🙂"], resources: {requests: {cpu: «1|7m», memory: «2|9Mi»}}}
`,
	"on its own line": head + `  - name: app
    resources:
      requests:
        cpu:
          «1|7m»
        memory: «2|9Mi»
`,
	"an anchor nobody uses": head + `  - name: app
    resources: &r
      requests: {cpu: &c «1|7m», memory: !!str «2|9Mi»}
`,
	"one is missing": head + `  - name: app
    resources:
      requests:
        cpu: «1|7m» # c«|
        memory: 9Mi»
      # the limits
      limits: {}
`,
	"only limits": head + `  - name: app
    resources:
      limits:
        cpu: 1«|
      requests:
        cpu: 7m
        memory: 9Mi»

  - name: b
`,
	"no resources": head + `  - name: app
    args:
    - a
    - b«|
    resources:
      requests:
        cpu: 7m
        memory: 9Mi»
  # next
  - name: b
`,
	"a block scalar last": head + `  - name: app«|
    resources:
      requests:
        cpu: 7m
        memory: 9Mi»
    args:
    - |+
      # text

  - name: b
`,
	"an empty value last": head + `  - name: app
    env:«|
    resources:
      requests:
        cpu: 7m
        memory: 9Mi»
  - name: b
`,
	"an open list last": head + `  - name: app
    args: [
      a,
    ]«|
    resources:
      requests:
        cpu: 7m
        memory: 9Mi»
`,
	"empty braces": head + `  - name: app
    resources:« {}|» # none«|
      requests:
        cpu: 7m
        memory: 9Mi»
    image: x
`,
	"null": head + `  - name: app
    resources:
      requests:« null|
        cpu: 7m
        memory: 9Mi»
`,
	"nothing": head + `  - name: app
    resources: # later«|
      requests:
        cpu: 7m
        memory: 9Mi»
    image: x
`,
	"null values": head + `  - name: app
    resources:
      requests:
        cpu:«| 7m»
        memory: «~|9Mi»
`,
	"flow": head + `  - {name: app, image: x«|, resources: {requests: {cpu: 7m, memory: 9Mi}}»}
`,
	"flow with limits": head + `  - name: app
    resources: { «|requests: {cpu: 7m, memory: 9Mi}, »limits: {cpu: 1} }
`,
	"flow and empty": head + `  - {name: app, resources: {«|requests: {cpu: 7m, memory: 9Mi}»}}
`,
	"its own key over a merge": head + `  - &base {name: other, image: x}
  - <<: *base
    name: app«|
    resources:
      requests:
        cpu: 7m
        memory: 9Mi»
`,
	"four spaces": `apiVersion: v1
kind: Pod
metadata:
    name: web
spec:
    containers:
        - name: app«|
          resources:
              requests:
                  cpu: 7m
                  memory: 9Mi»
`,
	"a later document": "# first\n---\n" + strings.Replace(head, "web", "other", 1) +
		"  - name: app\n...\n%YAML 1.2\n--- # second\n" + head +
		"  - name: app\n    resources: {requests: {cpu: «1|7m»«|, memory: 9Mi»}}\n---\n",
	"a list": `apiVersion: v1
kind: PodList
items:
- metadata: {name: other}
- metadata: {name: web}
  spec:
    containers:
    - {name: app, resources: {requests: {cpu: «1|7m», memory: «2|9Mi»}}}
`,
	"compact JSON": `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},"spec":` +
		`{"containers":[{"name":"app","resources":{"requests":{"cpu":«1|"7m", "memory": "9Mi"»}}}]}}` + "\n",
	"indented JSON": `{
	"apiVersion": "v1",
	"kind": "Pod",
	"metadata": {"name": "web"},
	"spec": {"containers": [{
«|		"resources": {"requests": {"cpu": "7m", "memory": "9Mi"}},
»		"name": "app"
	}]}
}
`,
}

// sides returns a layout as it is before and after the edit.
func sides(layout string) (before, after string) {
	for {
		common, rest, marked := strings.Cut(layout, "«")
		before += common
		after += common
		if !marked {
			return before, after
		}
		change, rest, _ := strings.Cut(rest, "»")
		was, is, _ := strings.Cut(change, "|")
		before += was
		after += is
		layout = rest
	}
}

func TestOnlyTheValuesChange(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
			return encoded
		}
	}
	saves := map[string]func(string) string{
		"LF":              func(text string) string { return text },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"BOM":             func(text string) string { return "\uFEFF" + text },
		"UTF-16LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":        utf16(unicode.BigEndian, unicode.UseBOM),
	}
	for name, layout := range layouts {
		for form, save := range saves {
			t.Run(name+"/"+form, func(t *testing.T) {
				before, after := sides(layout)
				got, err := setRequests([]byte(save(before)))
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(save(after), string(got)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestWhatCannotBeEditedAloneIsRefused(t *testing.T) {
	for _, c := range []struct{ containers, want string }{
		{"  - {name: b, resources: &r {requests: {cpu: 1}}}\n  - {name: app, resources: *r}\n", "anchor &r on line 7"},
		{"  - {name: app, resources: &r {}}\n  - {name: b, resources: *r}\n", "anchor &r on line 7"},
		{"  - {name: app, resources: {requests: {cpu: &c 1}, limits: {cpu: *c}}}\n", "anchor &c on line 7"},
		{"  - &b {name: b, resources: {}}\n  - {<<: *b, name: app}\n", "anchor &b on line 7"},
		{
			"  - {name: b, x: &x {}, y: &y {cpu: 1}}\n  - {name: app, resources: {requests: {<<: [*x, *y]}}}\n",
			"anchor &y on line 7",
		},
		{"  - &a {name: app}\n  initContainers: [*a]\n", "anchor &a on line 7"},
		{
			"  - name: app\n    resources:\n      requests:\n        cpu: >-\n          1\n",
			"line 10 is not a simple scalar",
		},
		{"  - name: app\n    resources: {requests: {cpu: !!int 1}}\n", "line 8 is not a simple scalar"},
		{"  - name: app\n    resources: []\n", "line 8 has no place for requests"},
		{"  - name: app\n    resources:\n      limits: {cpu: \"1\n   \"}\n", "does not allow a safe edit"},
	} {
		if _, err := setRequests([]byte(head + c.containers)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q, for:\n%s", err, c.want, c.containers)
		}
	}
}

// Whatever the layout, an edit either fails or leaves a file that reads, and that a second edit keeps.
func FuzzEdit(f *testing.F) {
	for _, layout := range layouts {
		before, _ := sides(layout)
		f.Add([]byte(before))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := setRequests(data)
		if err != nil {
			return
		}
		twice, err := setRequests(once)
		if err != nil || !bytes.Equal(once, twice) {
			t.Fatalf("%q became %q, and then %q: %v", data, once, twice, err)
		}
	})
}
