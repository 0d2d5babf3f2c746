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

// Kinds lists what a dump should have, as kubectl get takes it.
const Kinds = "vpa,vpacheckpoint,hpa,deploy,sts,ds,cronjob,pod,limitrange,quota,pdb,ns"

// FromDump reads what kubectl get wrote, as YAML or JSON.
func FromDump(name string, data []byte, scope Scope) (*Reading, error) {
	r := NewReading(scope)
	documents, err := manifest.Reader{Inspect: r.Inspect}.Read(name, data)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(documents, func(d *manifest.Document) bool { return len(d.Items) > 0 || d.Envelope != nil }) {
		return nil, finding.Errorf(finding.Position{File: name}, "the dump is empty").
			WithFix("save one with: kubectl get " + Kinds + " -A -o yaml")
	}
	r.Cluster, r.Objects = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), manifest.Objects(documents)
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
		return fmt.Sprintf("the dump has no %s; add %s to the kinds for kubectl get", kind.Kind, strings.ToLower(kind.Kind))
	}
	return r, nil
}

// checkOneCluster refuses two different objects of one name. A repeat of one, from an overlapping or a later get, is fine.
func (r *Reading) checkOneCluster() error {
	seen := map[kube.Key]*kube.Object{}
	for _, o := range r.Objects {
		first := seen[o.Key("")]
		if seen[o.Key("")] = o; first != nil && r.differ(first, o) {
			return o.Errorf(o.Position, "it is not the one of that name at line %d, so the dump has two clusters", first.Position.Line).
				WithFix("save each cluster in a file of its own, and pass each with --from")
		}
	}
	return nil
}

func (r *Reading) differ(one, other *kube.Object) bool {
	if r.uids[one] != "" && r.uids[other] != "" {
		return r.uids[one] != r.uids[other]
	}
	return one.VPA != nil && !reflect.DeepEqual(r.vpas[one].Containers, r.vpas[other].Containers)
}
