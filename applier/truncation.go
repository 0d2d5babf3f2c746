package applier

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
)

// validateComplete refuses the VPAs that vpagen cannot have rendered. A truncated stream is often
// valid YAML, and VPA defaults a missing mode to Recreate, which evicts pods.
func validateComplete(items []*manifest.Item) error {
	var problems finding.List
	for _, item := range items {
		lack := ""
		switch {
		case item.VPA == nil || item.IsLocalConfig():
		case item.IsManagedVPA():
			lack = whatIsMissing(yaml.Get(item.Node, "spec"))
		case yaml.IsNull(item.VPA.Spec):
			// Truncation before the labels makes a managed VPA look hand-written.
			lack = "it has no spec"
		}
		if lack != "" {
			problem := item.Errorf(item.Position, "%s, so the input was cut short, or edited after vpagen", lack).
				WithFix("render it again, to a file, and apply that only if the render succeeded")
			problems = append(problems, problem)
		}
	}
	return GuardUnrendered.refuse(problems.Err())
}

// requiredFields are in the spec of every rendered VPA.
var requiredFields = [][2]string{
	{"targetRef", "apiVersion"},
	{"targetRef", "kind"},
	{"targetRef", "name"},
	{"updatePolicy", "updateMode"},
}

// whatIsMissing returns "" for a spec that may be whole.
func whatIsMissing(spec *yaml.Node) string {
	for _, path := range requiredFields {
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
		name := yaml.Text(entry, "containerName")
		if name == "" || name == policy.AllContainers && len(entry.Content) == 2 {
			return "a container policy is empty"
		}
		for _, side := range []string{"minAllowed", "maxAllowed"} {
			for key, value := range yaml.Pairs(yaml.Get(entry, side)) {
				// A render quotes an amount that has no unit, so a bare integer is a truncated one, such as 250m.
				if value.Tag == "!!int" {
					return "its " + side + "." + key.Value + " has lost its unit"
				}
			}
		}
	}
	return ""
}
