package applier

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
)

// refuseCut refuses the VPAs that vpagen cannot have rendered. Half a stream is often valid YAML,
// and VPA takes a missing mode for Recreate.
func refuseCut(items []*manifest.Item) error {
	var problems finding.List
	for _, item := range items {
		lack := ""
		switch {
		case item.VPA == nil || item.IsLocalConfig():
		case item.IsManagedVPA():
			lack = whatIsMissing(yaml.Get(item.Node, "spec"))
		// A cut before the labels makes ours look hand-written.
		case yaml.IsNull(item.VPA.Spec):
			lack = "it has no spec"
		}
		if lack != "" {
			problems = append(problems, item.Errorf(item.Position, "%s, so the input was cut short, or edited after vpagen", lack).
				WithFix("render it again, to a file, and apply that only if the render succeeded"))
		}
	}
	return GuardUnrendered.refuse(problems.Err())
}

// whatIsMissing returns "" for a spec that may be whole.
func whatIsMissing(spec *yaml.Node) string {
	for _, path := range [][2]string{{"targetRef", "apiVersion"}, {"targetRef", "kind"}, {"targetRef", "name"}, {"updatePolicy", "updateMode"}} {
		if yaml.Text(spec, path[:]...) == "" {
			return "it has no " + path[0] + "." + path[1]
		}
	}
	for n := range yaml.Walk(spec) {
		for key, value := range yaml.Pairs(n) {
			if yaml.IsNull(value) {
				return "its " + key.Value + " has no value"
			}
		}
	}
	for _, entry := range yaml.Elements(spec, "resourcePolicy", "containerPolicies") {
		if name := yaml.Text(entry, "containerName"); name == "" || name == policy.Everyone && len(entry.Content) == 2 {
			return "a container policy is empty"
		}
		for _, side := range []string{"minAllowed", "maxAllowed"} {
			for key, value := range yaml.Pairs(yaml.Get(entry, side)) {
				// A render quotes an amount that has no unit. This is what is left of 250m.
				if value.Tag == "!!int" {
					return "its " + side + "." + key.Value + " has lost its unit"
				}
			}
		}
	}
	return ""
}
