package importer

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/profiles"
)

// Each check says why a VPA cannot be imported, or returns "".

// checkTarget catches a VPA that names its workload as it was before a build renamed it.
// Once that name is in the config's targets, nothing would report the mistake again.
func (r *run) checkTarget(c *candidate) string {
	if c.workload != nil {
		return ""
	}
	for _, w := range r.graph.Workloads {
		if w.Kind != c.target.Kind || r.graph.Namespace(w.Object) != c.key.Namespace || len(w.VPAs) > 0 {
			continue
		}
		if w.Origin != nil && w.Origin.Written != nil && w.Origin.Written.Name == c.target.Name {
			return fmt.Sprintf("its target, %s, is built as %s, so it does nothing; correct targetRef first",
				c.target.Name, w.Name)
		}
	}
	return ""
}

// checkOwner catches a VPA that another tool would put back, or that holds a Secret's value.
func (c *candidate) checkOwner() string {
	const turnOff = "; to manage it, turn it off in the chart's values, and opt the workload in"
	switch {
	case c.IsFromChart():
		return "a chart makes it" + turnOff
	case c.Annotations[keys.HelmRelease] != "":
		return "the Helm release " + c.Annotations[keys.HelmRelease] + " makes it" + turnOff
	// Argo CD deploys a chart with no release, and leaves only the chart's labels.
	case isLive(c.Item) && (c.Labels["helm.sh/chart"] != "" || c.Labels["app.kubernetes.io/managed-by"] == "Helm"):
		return "a chart makes it" + turnOff
	case c.Labels["source"] == "goldilocks" && c.Labels["creator"] == "Fairwinds":
		return "Goldilocks makes it, and would change it back; see the guide to migrating from Goldilocks"
	case c.Controller != nil:
		return "an operator makes it for " + c.Controller.String() + ", and would change it back; turn that off first"
	case c.IsSensitive():
		return "a value of a Secret goes into it, and would end up in the config; write its profile by hand"
	}
	return ""
}

// checkValid catches a VPA that no config can render.
func (c *candidate) checkValid(config *profiles.Config) string {
	if i := slices.IndexFunc(c.faults, func(f policy.Fault) bool { return !f.Harmless }); i >= 0 {
		return c.faults[i].String()
	}
	if problems := config.Validate(c.spec); len(problems) > 0 {
		return policy.Fault{Path: problems[0].Path, Message: problems[0].Message}.String()
	}
	version, err := schema.ParseGroupVersion(c.target.APIVersion)
	switch {
	case len(validation.IsDNS1123Subdomain(c.Name)) > 0:
		return "its name is not valid; correct it"
	case kube.WhyMisread(c.target) != "":
		return kube.WhyMisread(c.target) + "; correct targetRef, or delete the VPA"
	case err != nil || !strings.HasPrefix(version.Version, "v") || kube.IsUnscalable(c.key.GroupKind):
		return fmt.Sprintf("%s of %s is no kind of workload; correct targetRef, or delete the VPA",
			c.target.Kind, c.target.APIVersion)
	case c.optIn != nil && c.optIn.profile == keys.ProfileNone:
		return fmt.Sprintf("%s opts out at %s; remove that annotation first",
			c.optIn.on.Ref, c.optIn.on.AnnotationPosition(c.optIn.key))
	}
	return ""
}

// checkDuplicate catches a VPA whose target has another one.
func (c *candidate) checkDuplicate(sameTarget []*candidate) string {
	for _, other := range sameTarget {
		if other != c {
			const fix = "delete one, or import them apart"
			return fmt.Sprintf("%s (%s) has the same target, and a workload gets one VPA; %s",
				other.Name, other.Position, fix)
		}
	}
	return ""
}
