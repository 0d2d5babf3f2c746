package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/testing/seeded"
	"github.com/vpagen/vpagen/internal/yaml"
)

func keepAll(*kube.Object) bool { return true }

// contents describes each item, and the line that it starts on.
func contents(documents []*Document) (items []string, lines []int) {
	for _, item := range Items(documents) {
		text, err := yaml.JSON(item.Node, yaml.Modern)
		items = append(items, fmt.Sprint(string(text), err != nil))
		lines = append(lines, item.Position.Line)
	}
	return items, lines
}

// compareCutAndWhole reads a stream with its lists cut and whole, and reports whether it is valid.
func compareCutAndWhole(t rapid.TB, text string) bool {
	cut, cutErr := Reader{Keep: keepAll}.Read("in", []byte(text))
	whole, wholeErr := Reader{Keep: keepAll, wholeLists: true}.Read("in", []byte(text))
	if fmt.Sprint(cutErr) != fmt.Sprint(wholeErr) {
		t.Fatalf("cut: %v\nwhole: %v\n%s", cutErr, wholeErr, text)
	}
	want, wantLines := contents(whole)
	got, gotLines := contents(cut)
	if diff := cmp.Diff(want, got) + cmp.Diff(wantLines, gotLines); diff != "" {
		t.Fatalf("whole and cut:\n%s\n%s", diff, text)
	}
	for i := range cut {
		want, _ := yaml.JSON(whole[i].Envelope, yaml.Modern)
		if got, _ := yaml.JSON(cut[i].Envelope, yaml.Modern); string(got) != string(want) {
			t.Fatalf("envelope: whole %s, cut %s\n%s", want, got, text)
		}
	}
	return cutErr == nil
}

func drawYAMLList(t *rapid.T) string {
	var list strings.Builder
	list.WriteString("apiVersion: v1\n")
	list.WriteString(seeded.OneOf(t, "", "metadata: &a {name: outer}\n", "note: |\n  items:\n  - a\n"))
	list.WriteString(seeded.OneOf(t, "items:\n", "items: # c\n\n# d\n"))
	indent := seeded.OneOf(t, "", "  ", "     ")
	for i := range rapid.IntRange(1, 4).Draw(t, "items") {
		rest := seeded.OneOf(t, "",
			"\n  data: |+\n    - a\n    # b\n\n", "\n  data: |2\n      ---", "\n  data: [a,\n   b] # c\n# d",
			"\n  data: &a {b: c}", "\n  data: \"a\n- b\"", "\n  items:\n  - a", "\n  data: *a")
		object := fmt.Sprintf("apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: n%d}%s\n", i, rest)
		item := seeded.OneOf(t, "- ", "-\n  ") + object
		for line := range strings.Lines(item) {
			list.WriteString(indent + line)
		}
	}
	list.WriteString(seeded.OneOf(t, "kind: List\n", "kind: ConfigMapList\nresults:\n- a\n...\n", "kind: Other\n"))
	return strings.ReplaceAll(list.String(), "\n", seeded.OneOf(t, "\n", "\r\n"))
}

func drawJSONList(t *rapid.T) string {
	var items []string
	for i := range rapid.IntRange(1, 4).Draw(t, "items") {
		items = append(items, fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"n%d"},"data":%s}`,
			i, seeded.OneOf(t, `"],\"items\":["`, `{"items":[{}]}`, "[\n1.5, null, \"no\"]", `"\ud83d\ude00\n"`)))
	}
	return fmt.Sprintf(`{"apiVersion":"v1",%s"items":[%s],"kind":"List"}`,
		seeded.OneOf(t, "", `"metadata":{"items":[1]},`+"\n"), strings.Join(items, seeded.OneOf(t, ",", " ,\n\t")))
}

func TestCutListsEqualWholeOnes(t *testing.T) {
	var passedOnAsText int
	seeded.Check(t, func(t *rapid.T) {
		text := seeded.OneOf(t, drawYAMLList, drawYAMLList, drawJSONList)(t)
		if !compareCutAndWhole(t, text) {
			return
		}
		// A list that is written without one item still has the others.
		documents, _ := Reader{Keep: keepAll}.Read("in", []byte(text))
		items := documents[0].Items
		if items[0].indent > 0 {
			passedOnAsText++
		}
		dropped := rapid.IntRange(0, len(items)-1).Draw(t, "dropped")
		var out yaml.Stream
		if err := documents[0].AppendTo(&out, func(item *Item) bool { return item == items[dropped] }); err != nil {
			t.Fatal(err)
		}
		written, err := Reader{Keep: keepAll}.Read("out", out.Bytes())
		want, _ := contents(documents)
		if got, _ := contents(written); err != nil || !slices.Equal(got, slices.Delete(want, dropped, dropped+1)) {
			t.Fatalf("%v\n%s\nbecame\n%s", err, text, out.Bytes())
		}
	})
	if passedOnAsText == 0 {
		t.Error("no list was cut")
	}
}

func FuzzCutList(f *testing.F) {
	const item = "{apiVersion: v1, kind: A}"
	for _, seed := range []string{
		"kind: List\nitems:\n- " + item + "\n- apiVersion: v1\n  kind: B\n  a: |\n    b\nc: d\n",
		"apiVersion: v1\nitems:\n  - a: &b c\n  - d: *b\nkind: AList\n",
		`{"kind": "List", "items": [{"apiVersion": "v1", "kind": "A"}], "a": 1}`,
		// These only look like a list's items.
		"note: \"\nitems:\n- " + item + "\n\"\nkind: List\n",
		"note: \"\nitems:\n- " + item + "\n\"\nkind: List\nitems:\n",
		"{kind: List,\nitems:\n- " + item + "\n}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { compareCutAndWhole(t, text) })
}

func TestAStreamInPartsReadsAsAWhole(t *testing.T) {
	repeat := func(format, between string) string {
		var items []string
		for i := range 9 {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, between)
	}
	const asJSON = `{"apiVersion": "v1", "kind": "Pod",` + "\n" +
		`"items": [1, 2], "metadata": {"name": "p%d", "a": "\"}],"}}`
	inList := repeat("- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: p%d\n  a: |\n    ---\n    - b\n", "")
	forms := []string{
		"apiVersion: v1\nitems:\n" + inList + "kind: List\nmetadata: {}\n",
		"---\nkind: List\nitems:\n" + inList + "---\napiVersion: v1\nitems:\n" + inList + "kind: List\n",
		repeat("apiVersion: v1\nkind: Pod\nmetadata: {name: p%d}\n", "---\n"),
		`{"apiVersion": "v1",` + "\n" + `"items": [` + repeat(asJSON, ",\n") + `], "kind": "List"}`,
		`{"kind": "PodList", "apiVersion": "v1", "items": [` + repeat(`{"metadata": {"name": "p%d"}}`, ",\n") + "]}",
		repeat(asJSON, "\n"), "[" + repeat(asJSON, ",") + "]",
		"\ufeff" + strings.ReplaceAll("items:\n"+inList+"kind: List\n", "\n", "\r\n"),
	}
	for _, text := range forms {
		whole, err := Reader{}.Read("f", []byte(text))
		if err != nil || len(Items(whole)) < 9 {
			t.Fatalf("%v in\n%s", err, text)
		}
		for size := 1; size < len(text); size += 3 {
			var got []*kube.Object
			_, err := Reader{partSize: size}.EachObject("f", strings.NewReader(text),
				func(o *kube.Object) { got = append(got, o) })
			if err != nil || !reflect.DeepEqual(got, Objects(whole)) {
				t.Fatalf("in parts of %d it has %d objects and %v:\n%s", size, len(got), err, text)
			}
		}
	}
}
