package live

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// dumpKinds lists what a dump should have, as kubectl get takes it.
const dumpKinds = "vpa,vpacheckpoint,hpa,deploy,sts,ds,cronjob,pod,limitrange,quota,pdb,ns,node"

// largestDump bounds a stream that never ends.
const largestDump = 4 << 30

// FromDump reads what kubectl get wrote, as YAML or JSON, and keeps only what is needed of it.
func FromDump(name string, dump io.Reader, scope Scope) (*Reading, error) {
	r := NewReading(scope)
	saved := map[schema.GroupKind]bool{}
	at := finding.Position{File: name}
	inspect := func(o *kube.Object, root *yaml.Node) error {
		return cmp.Or(checkTypes(o, root), r.Inspect(o, root))
	}
	bounded := &io.LimitedReader{R: dump, N: largestDump}
	hasContent, err := manifest.Reader{Inspect: inspect}.EachObject(name, bounded, func(o *kube.Object) {
		saved[o.GroupKind()] = true
		if o.Definition != nil {
			r.Definitions = append(r.Definitions, o)
		}
		r.Add(o)
	})
	switch {
	case bounded.N == 0:
		return nil, finding.Errorf(at, "the dump is larger than the limit of %d GiB", largestDump>>30).
			WithFix("save it without --show-managed-fields, or some namespaces at a time")
	case err != nil:
		return nil, err
	case !hasContent:
		return nil, finding.Errorf(at,
			"the dump is empty").WithFix("save one with: kubectl get " + dumpKinds + " -A -o yaml")
	}
	r.Cluster = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	if err := r.checkOneCluster(); err != nil {
		return nil, err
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
	return one.VPA != nil && !slices.Equal(r.vpas[one].recommended, r.vpas[other].recommended)
}
