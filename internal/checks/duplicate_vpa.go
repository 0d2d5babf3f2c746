package checks

import (
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// DuplicateVPA is exported for the importer, which tolerates it for a VPA that it leaves out.
var DuplicateVPA = Check{
	Name:    "duplicate-vpa",
	Default: finding.Error,
	When: "A hand-written VPA targets a workload that opts in by its own annotation, or as one of `targets`. It is " +
		"a warning if two hand-written VPAs act on one workload, or if one of two names it under another group, " +
		"which VPA passes over.",
	Why: "Of two VPAs on one workload only the older acts, and nothing says so.",
	Fix: "Run [`vpagen import`](../guides/importing.md), or opt the workload out with `none`. Turn a chart's own " +
		"VPA off in its values.",
	run: func(p *pass) {
		for _, w := range p.Rendered {
			for _, handWritten := range w.HandWritten {
				p.report(w.Object, duplicateFix(w, handWritten),
					"the hand-written VerticalPodAutoscaler %s%s has the same target",
					handWritten.Name, locationOf(handWritten)).causedBy(handWritten)
			}
		}
		if slices.ContainsFunc(p.vpas, mayBeUnmatched) {
			reportOtherDuplicates(p)
		}
	},
}

func duplicateFix(w *Workload, handWritten *kube.Object) string {
	optOut := "or keep it with " + keys.Profile + ": none"
	if !w.ChosenByAnnotation {
		optOut = "or keep it with profile: none under targets"
	}
	if handWritten.IsFromChart() {
		return "turn it off in its chart's values, " + optOut
	}
	return "take it over with vpagen import, " + optOut
}

// mayBeUnmatched is true for a VPA that rendering may not have matched with the others on its workload.
func mayBeUnmatched(v *vpa) bool { return v.rendered == nil || v.workload.IsStandIn() }

// reportOtherDuplicates finds the VPAs that share a target only as VPA reads it, and pairs of hand-written ones.
func reportOtherDuplicates(p *pass) {
	first, firstUpdating := map[kube.Key]*vpa{}, map[kube.Key]*vpa{}
	for _, v := range p.vpas {
		if v.spec == nil || kube.WhyMisread(v.target) != "" {
			continue
		}
		key := kube.KeyOf(p.Graph.Namespace(v.subject), kube.Resolve(v.target))
		other, updating := first[key], firstUpdating[key]
		switch {
		case other == nil:
			first[key] = v
		case other.rendered != nil && v.rendered != nil && other.target.APIVersion != v.target.APIVersion:
			p.reportVPA(v, "remove its entry in targets, or correct the apiVersion there",
				"VPA reads this target as that of %s", other.name).withSeverity(finding.Warning)
		case other.rendered != nil && v.rendered == nil && !slices.Contains(other.rendered.HandWritten, v.subject):
			p.reportVPA(v, "take it over with vpagen import",
				"the rendered VPA %s has the same target, as VPA reads it", other.name)
		case other.rendered == nil && v.updatesPods() && updating != nil && updating.name != v.name:
			p.reportVPA(v, "delete one",
				"%s%s acts on the same target", updating.name, locationOf(updating.subject)).causedBy(updating.subject)
		}
		if v.updatesPods() && updating == nil {
			firstUpdating[key] = v
		}
	}
}
