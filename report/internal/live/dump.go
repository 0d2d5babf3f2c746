package live

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// FromDump reads what kubectl get wrote, as YAML or JSON.
func FromDump(name string, data []byte, scope Scope) (*Reading, error) {
	r := NewReading(scope)
	documents, err := manifest.Reader{Inspect: r.Inspect}.Read(name, data)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(documents, func(d *manifest.Document) bool { return len(d.Items) > 0 || d.Envelope != nil }) {
		return nil, finding.Errorf(finding.Position{File: name}, "the dump is empty").
			WithFix("save one with: kubectl get vpa,hpa,deploy,sts,ds,cronjob -A -o yaml")
	}
	r.Objects = manifest.Objects(documents)
	saved := map[schema.GroupKind]bool{}
	for _, o := range r.Objects {
		saved[o.GroupKind()] = true
		if o.Definition != nil {
			r.Definitions = append(r.Definitions, o)
		}
	}
	// A kind that is wholly absent was more likely not asked for than deleted.
	r.Unread = func(kind schema.GroupKind, _ string) string {
		if saved[kind] {
			return ""
		}
		return fmt.Sprintf("the dump has no %s; add %s to the kinds for kubectl get", kind.Kind, strings.ToLower(kind.Kind))
	}
	return r, nil
}
