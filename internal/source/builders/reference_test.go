package builders

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/testing/reference"
)

const fieldsPageHead = `# Fields

What an [expansion](expansion.md) does with each field of a deployer's or a source's spec.
A name stands for all that is below it.

It covers [these releases](../tested.md#hosts), whose other fields do not affect a workload's name, namespace,
labels or sizes. A newer field gets the warning [~unseen-workloads~](checks.md#unseen-workloads),
and so does an **unsupported** one where it matters.
`

func TestReferencePage(t *testing.T) {
	var page strings.Builder
	for _, host := range []string{"Flux", "Argo CD", "helmfile"} {
		fmt.Fprintf(&page, "\n## %s\n", host)
		byKind := func(a, b schema.GroupKind) int { return cmp.Compare(a.Kind, b.Kind) }
		for _, kind := range slices.SortedFunc(maps.Keys(Ledgers[host]), byKind) {
			var l lists
			l.add("", Ledgers[host][kind])
			fmt.Fprintf(&page, "\n### %s\n\n", kind.Kind)
			for i, title := range []string{"Followed", "Unsupported", "Alike"} {
				if len(l.names[i]) > 0 {
					fmt.Fprintf(&page, "- **%s:** %s\n", title, strings.Join(l.names[i], ", "))
				}
			}
		}
	}
	reference.Check(t, "fields.md", strings.ReplaceAll(fieldsPageHead+page.String(), "~", "`"))
}

type lists struct {
	names [3][]string
	// seen has the parts with parts of their own, by their paths.
	seen map[string]fields.Of
}

func (l *lists) add(prefix string, of fields.Of) {
	for _, path := range slices.Sorted(maps.Keys(l.seen)) {
		if isNested := strings.HasSuffix(prefix, ".generators."); reflect.DeepEqual(l.seen[path], of) && !isNested ||
			isNested && path == "generators." {
			alike := fmt.Sprintf("~%s~ as ~%s~", strings.Trim(prefix, "."), strings.Trim(path, "."))
			l.names[2] = append(l.names[2], alike)
			return
		}
	}
	if l.seen == nil {
		l.seen = map[string]fields.Of{}
	}
	if len(of.Parts) > 0 {
		l.seen[prefix] = of
	}
	for i, text := range []string{of.Followed, of.Unsupported + " " + of.Refused} {
		switch names := slices.Sorted(strings.FieldsSeq(text)); {
		case len(names) == 0:
		case prefix == "" || len(names) == 1:
			l.names[i] = append(l.names[i], "~"+prefix+strings.Join(names, "~, ~")+"~")
		default:
			l.names[i] = append(l.names[i], "~"+prefix+"{"+strings.Join(names, ", ")+"}~")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(of.Parts)) {
		l.add(prefix+name+".", of.Parts[name])
	}
}
