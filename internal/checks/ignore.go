package checks

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Ignored returns the names in a value of vpagen.dev/ignore.
func Ignored(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// IsIgnored reports whether an object, or a deployer that led to it, silences a check.
func IsIgnored(o *kube.Object, check string) bool {
	ignores := func(o *kube.Object) bool { return slices.Contains(Ignored(o.Annotations[keys.Ignore]), check) }
	return ignores(o) || slices.ContainsFunc(o.Deployers(), ignores)
}

// isIgnoredByTemplateSource lets a Deployment's annotation count for the Rollout that runs its pods, as its others do.
func (p *pass) isIgnoredByTemplateSource(o *kube.Object) bool {
	if o.Pods == nil || o.Pods.WorkloadRef == nil {
		return false
	}
	deployment := p.Graph.Find(o, *o.Pods.WorkloadRef)
	return deployment != nil && IsIgnored(deployment.Object, p.check.Name)
}
