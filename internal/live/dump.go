package live

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// dumpKinds lists what a dump should have, as kubectl get takes it.
const dumpKinds = "vpa,vpacheckpoint,hpa,deploy,sts,ds,cronjob,pod,limitrange,quota,pdb,ns,node"

// FromDump reads what kubectl get wrote, as YAML or JSON.
func FromDump(name string, data []byte, scope Scope) (*Reading, error) {
	r := NewReading(scope)
	documents, err := manifest.Reader{Inspect: r.Inspect}.Read(name, data)
	if err != nil {
		return nil, err
	}
	hasContent := func(d *manifest.Document) bool { return len(d.Items) > 0 || d.Envelope != nil }
	if !slices.ContainsFunc(documents, hasContent) {
		return nil, finding.Errorf(finding.Position{File: name}, "the dump is empty").
			WithFix("save one with: kubectl get " + dumpKinds + " -A -o yaml")
	}
	r.Cluster = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	r.Objects = manifest.Objects(documents)
	if err := r.checkOneCluster(); err != nil {
		return nil, err
	}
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
		return fmt.Sprintf("the dump has no %s; add %s to the kinds for kubectl get",
			kind.Kind, strings.ToLower(kind.Kind))
	}
	return r, nil
}

// checkOneCluster refuses two different objects of one name.
// The same object twice, from an overlapping or a later kubectl get, is fine.
func (r *Reading) checkOneCluster() error {
	seen := map[kube.Key]*kube.Object{}
	for _, o := range r.Objects {
		first := seen[o.Key("")]
		seen[o.Key("")] = o
		if first != nil && r.differ(first, o) {
			const message = "it is not the one of that name at line %d, so the dump has two clusters"
			return o.Errorf(o.Position, message, first.Position.Line).
				WithFix("save each cluster in a file of its own, and pass each with --from")
		}
	}
	return nil
}

// differ compares UIDs or, where a dump lacks them, the recommendations of two VPAs.
func (r *Reading) differ(one, other *kube.Object) bool {
	if r.uids[one] != "" && r.uids[other] != "" {
		return r.uids[one] != r.uids[other]
	}
	return one.VPA != nil && !reflect.DeepEqual(r.vpas[one].typed.Status.Recommendation,
		r.vpas[other].typed.Status.Recommendation)
}
