package checks

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// UnseenWorkloads is reported by the loader too, which knows what it passed by or could not read.
var UnseenWorkloads = Check{
	Name:    "unseen-workloads",
	Default: finding.Warning,
	When: "A run passed by a kustomization, a chart or a helmfile below its folder, or without `--expand` a " +
		"deployer whose workloads could opt in. Or something [cannot be read from " +
		"Git](expansion.md#what-is-not-seen).",
	Why: "Those workloads get no VPA, and no check sees them.",
	Fix: "Name the folder as a PATH, pass `--expand` or `--mirror`, or list the workloads under `targets`.",
	run: func(p *pass) {
		optedIn := optedInNamespaces(p)
		skipped := map[schema.GroupKind][]*kube.Object{}
		for _, o := range p.Graph.Objects {
			d := o.Deploys
			if d == nil || d.Followed || o.IsLocalConfig() || IsIgnored(o, p.check.Name) {
				continue
			}
			profile := p.profileOf(o)
			if profile == keys.ProfileNone {
				continue
			}
			if profile != "" || d.PassesAnnotations || optedIn[d.Namespace] || p.RuleMayOptIn(d.Namespace) {
				skipped[o.GroupKind()] = append(skipped[o.GroupKind()], o)
			}
		}
		for kind, deployers := range skipped {
			p.report(deployers[0], "run vpagen render or vpagen check with --expand",
				"%s passed by, so the workloads get no VPA", ThisAndMore(kind.Kind, len(deployers)))
		}
	},
}

// optedInNamespaces marks the Namespaces that opt in. If there is one, it also marks "", which stands for any.
func optedInNamespaces(p *pass) map[string]bool {
	optedIn := map[string]bool{}
	for _, o := range p.Graph.Objects {
		if o.GroupKind() != kube.NamespaceKind {
			continue
		}
		if profile := p.profileOf(o); profile != "" && profile != keys.ProfileNone {
			optedIn[o.Name] = true
			optedIn[""] = true
		}
	}
	return optedIn
}

func (p *pass) profileOf(o *kube.Object) string {
	_, profile := o.OptIn(p.ProfileAnnotation)
	return profile
}

// ThisAndMore starts a finding that stands for several of a kind: "this chart and 2 more were".
func ThisAndMore(kind string, count int) string {
	if count == 1 {
		return "this " + kind + " was"
	}
	return fmt.Sprintf("this %s and %d more were", kind, count-1)
}
