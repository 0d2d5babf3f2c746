package rightsize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// A match is what the clusters show of a workload of the sources.
type match struct {
	sightings []decide.Sighting
	// refusal says why a VPA that fits is not taken for its own.
	refusal string
}

// A liveWorkload is one in one cluster.
type liveWorkload struct {
	cluster *live.State
	key     kube.Key
}

// A matcher finds the VPAs of workloads. One with no namespace is in the assumed one, or in any if that is empty.
type matcher struct {
	*planner
	// byTemplate files each VPA under its namespace, and under none.
	byTemplate map[liveWorkload][]*live.VPA
	// claims has the workloads that may be the source of each live one, and vpas the first VPA on that.
	claims  map[liveWorkload][]*sources.Workload
	vpas    map[liveWorkload]*live.VPA
	order   []liveWorkload
	matches map[*sources.Workload]*match
	sourced map[*live.VPA]bool
	guesses finding.List
}

func (p *planner) match(workloads []*sources.Workload) *matcher {
	m := &matcher{
		planner: p, byTemplate: map[liveWorkload][]*live.VPA{}, claims: map[liveWorkload][]*sources.Workload{}, vpas: map[liveWorkload]*live.VPA{},
		matches: map[*sources.Workload]*match{}, sourced: map[*live.VPA]bool{},
	}
	for _, cluster := range p.clusters {
		for _, v := range cluster.VPAs {
			owner := v.Target
			if v.Workload != nil && v.Workload.Pods.WorkloadRef != nil {
				owner = *v.Workload.Pods.WorkloadRef
			}
			for _, namespace := range slices.Compact([]string{v.Namespace, ""}) {
				at := liveWorkload{cluster, kube.KeyOf(namespace, owner)}
				m.byTemplate[at] = append(m.byTemplate[at], v)
			}
		}
	}
	for _, w := range workloads {
		m.matches[w] = &match{}
		m.claim(w)
	}
	for _, at := range m.order {
		m.award(at)
	}
	return m
}

func (m *matcher) claim(w *sources.Workload) {
	found := map[*live.State]*live.VPA{}
	var first *live.VPA
	for _, cluster := range m.clusters {
		var vpas []*live.VPA
		for _, o := range w.Runners() {
			vpas = append(vpas, m.byTemplate[liveWorkload{cluster, kube.KeyOf(cmp.Or(o.Namespace, w.Namespace, m.Namespace), o.Ref)}]...)
		}
		for _, v := range vpas {
			m.sourced[v], found[cluster], first = true, vpas[0], cmp.Or(first, v)
		}
		if targets := targetsOf(vpas); len(targets) > 1 {
			m.matches[w].refusal = fmt.Sprintf("it matches %d live workloads: %s; choose a namespace with -n", len(targets), sources.Listed(targets))
			return
		}
	}
	if first == nil {
		return
	}
	for _, cluster := range m.clusters {
		at := liveWorkload{cluster, cmp.Or(found[cluster], first).TargetKey()}
		// A cluster that runs it with no VPA has a say too.
		if found[cluster] == nil && cluster.Workload(at.key) == nil {
			continue
		}
		if m.claims[at] == nil {
			m.order = append(m.order, at)
		}
		m.claims[at], m.vpas[at] = append(m.claims[at], w), found[cluster]
	}
}

// award gives a live workload to its source. Where that could be several, it takes the largest need for all, or else no guess.
func (m *matcher) award(at liveWorkload) {
	sighting := decide.Sighting{VPA: m.vpas[at], Live: at.cluster.Workload(at.key)}
	if sighting.VPA != nil {
		sighting.Live = sighting.VPA.Workload
	}
	if len(m.clusters) > 1 {
		sighting.Cluster = at.cluster.Cluster
	}
	var clusters []string
	for _, cluster := range m.clusters {
		if m.claims[liveWorkload{cluster, at.key}] != nil {
			clusters = append(clusters, cluster.Cluster)
		}
	}
	winners, rivals := pair(m.claims[at], at.cluster.Cluster, clusters)
	for _, w := range winners {
		m.matches[w].sightings = append(m.matches[w].sightings, sighting)
		if len(m.claims[at]) > 1 && len(m.clusters) > 1 && !isNamesake(at.cluster.Cluster, w) {
			m.guesses = append(m.guesses, finding.Finding{
				Message: w.Label() + " is taken to run in the cluster " + at.cluster.Cluster, Fix: "if it does not, name each dump or context after its overlay",
			})
		}
	}
	var places []string
	for _, w := range rivals {
		places = append(places, cmp.Or(rootName(w), w.Position.String()))
	}
	for _, w := range rivals {
		m.matches[w].refusal = fmt.Sprintf("%d sources match the live %s %s/%s: %s; name only the path that is deployed, or give each its cluster",
			len(places), at.key.Kind, at.key.Namespace, at.key.Name, sources.Listed(places))
	}
}

// rootName is empty where the workload's own position says as much.
func rootName(w *sources.Workload) string {
	if w.Label() == w.Root && sources.Contains(w.Root, w.Position.File) {
		return ""
	}
	return w.Label()
}

func targetsOf(vpas []*live.VPA) (targets []string) {
	for _, v := range vpas {
		targets = append(targets, v.Target.String())
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// unsourced counts the VPAs that match no workload. It is an error if none does.
func (m *matcher) unsourced() (int, error) {
	vpas, unmanaged := 0, 0
	for _, cluster := range m.clusters {
		vpas, unmanaged = vpas+len(cluster.VPAs), unmanaged+cluster.Unmanaged
	}
	if len(m.sourced) > 0 {
		return vpas - len(m.sourced), nil
	}
	fix := "check -n or -A; if kustomize renames the workloads, name the overlay and not its base"
	if unmanaged > 0 {
		fix += fmt.Sprintf("; --unmanaged adds %d that vpagen did not render", unmanaged)
	}
	workloads := slices.DeleteFunc(m.set.Workloads(), (*sources.Workload).IsOperated)
	return 0, fmt.Errorf("no VPA targets the sources' %s, of %d found; %s", output.Count(len(workloads), "workload"), vpas, fix)
}
