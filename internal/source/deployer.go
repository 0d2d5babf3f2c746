package source

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/yaml"
)

// DecodeSpec reads the spec of a deployer, or of an object that it refers to.
func DecodeSpec[Spec any](item *manifest.Item) (spec Spec, _ error) {
	if err := yaml.Decode(yaml.Get(item.Tree(), "spec"), &spec); err != nil {
		return spec, item.Errorf(item.Position, "its spec is malformed: %v", err).
			WithFix("correct it; its controller would refuse it too")
	}
	return spec, nil
}

// Unseen returns the warning for a deployer whose workloads cannot be found from Git.
func Unseen(fix, format string, args ...any) error {
	return checks.UnseenWorkloads.Finding(finding.Position{}, fix, "its workloads are not seen, as "+format, args...)
}

// WarnOfGaps returns a warning for each field of an object that its build does not follow.
func (r *Run) WarnOfGaps(o *kube.Object, gaps []fields.Gap) (warnings finding.List) {
	for _, gap := range gaps {
		why, fix := "is not supported", "do without it, or "+FixListUnderTargets
		if !gap.IsKnown {
			why, fix = "is unknown to this vpagen", "correct the name, upgrade vpagen, or "+FixListUnderTargets
		}
		warnings = append(warnings, checks.UnseenWorkloads.Finding(r.Locate(o, gap.Path...), fix,
			"its workloads may be other than those seen, as the %s's %.200s %s",
			o.Kind, strings.Join(gap.Path, "."), why))
	}
	return warnings
}

// FixListUnderTargets is the fix of last resort for Unseen.
const FixListUnderTargets = "list them under targets in the config"

// Locate returns the line that sets a field of an object: in the last patch that has it, or else in its own file.
func (r *Run) Locate(o *kube.Object, path ...string) finding.Position {
	places := []*kube.Object{o}
	if o.Origin != nil && o.Origin.Written != nil {
		places = append([]*kube.Object{o.Origin.Written}, o.Origin.Patches...)
	}
	keepTrees := manifest.Reader{Keep: func(*kube.Object) bool { return true }}
	for _, place := range slices.Backward(places) {
		data, _ := r.ReadFile(place.Position.File) // without it, the object's own line has to do
		documents, _ := keepTrees.Read(place.Position.File, data)
		for _, item := range manifest.Items(documents) {
			if line := yaml.LineOf(item.Node, path...); item.Position == place.Position && line > 0 {
				return finding.Position{File: place.Position.File, Line: line}
			}
		}
	}
	return o.Position
}
