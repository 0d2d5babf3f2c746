package rightsize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
)

// A match is a workload of the sources, and the VPA on what it became.
type match struct {
	*workload
	vpa *live.VPA
	origins
	// decisions is empty if the whole workload is skipped.
	decisions []*decision
}

// changes returns the decisions that are not skipped.
func (m *match) changes() []*decision {
	return slices.DeleteFunc(slices.Clone(m.decisions), func(d *decision) bool { return d.skipped != "" })
}

// match finds the VPAs of each workload. One with no namespace is in the assumed one, or in any if that is empty.
func (p *planner) match(vpas []*live.VPA) (matches []*match) {
	// Each is filed under its namespace, and under none.
	byTemplate := map[kube.Key][]*live.VPA{}
	for _, v := range vpas {
		owner := v.Target
		if v.Workload != nil && v.Workload.Pods.WorkloadRef != nil {
			owner = *v.Workload.Pods.WorkloadRef
		}
		for _, namespace := range slices.Compact([]string{v.Namespace, ""}) {
			key := kube.KeyOf(namespace, owner)
			byTemplate[key] = append(byTemplate[key], v)
		}
	}
	sourced := map[*live.VPA]int{}
	for _, w := range p.sources.workloads {
		// An earlier run's patch looks like a workload, when it lies in a folder of plain files.
		if p.Patch != "" && contains(p.Patch, w.Position.File) {
			continue
		}
		var found []*live.VPA
		for _, o := range w.runners() {
			found = append(found, byTemplate[kube.KeyOf(cmp.Or(o.Namespace, w.Namespace, p.Namespace), o.Ref)]...)
		}
		if len(found) == 0 {
			p.plan.WithoutVPA++
			continue
		}
		for _, v := range found {
			sourced[v]++
		}
		if targets := targetsOf(found); len(targets) > 1 {
			p.plan.skip(w.Object, "it matches %d live workloads: %s; choose a namespace with -n", len(targets), listed(targets))
			continue
		}
		templates := w.PossibleTemplates(found[0].ContainerNames()...)
		if len(templates) > 1 {
			p.plan.skip(w.Object, "%s", live.AmbiguousTemplates(templates))
			continue
		}
		w.template = templates[0]
		matches = append(matches, &match{workload: w, vpa: found[0]})
	}
	p.plan.WithoutSource = len(vpas) - len(sourced)
	return p.withOneSource(matches)
}

// withOneSource drops the matches that compete for one live workload.
func (p *planner) withOneSource(matches []*match) []*match {
	sources := map[*live.VPA][]string{}
	for _, m := range matches {
		sources[m.vpa] = append(sources[m.vpa], m.Position.String())
	}
	return slices.DeleteFunc(matches, func(m *match) bool {
		places := sources[m.vpa]
		if len(places) > 1 {
			p.plan.skip(m.Object, "%d sources match the live %s: %s; name only the path that is deployed", len(places), m.vpa.Target, listed(places))
		}
		return len(places) > 1
	})
}

func targetsOf(vpas []*live.VPA) (targets []string) {
	for _, v := range vpas {
		targets = append(targets, v.Target.String())
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func listed(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
