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
	observations []decide.Observation
	// ambiguity says why a VPA that fits cannot be assigned to the workload.
	ambiguity string
}

// A liveWorkload identifies a workload in one cluster.
type liveWorkload struct {
	cluster *live.State
	key     kube.Key
}

// A matcher finds the VPAs of workloads. A workload with no namespace matches in Options.Namespace,
// or in any namespace if that is empty.
type matcher struct {
	*planner
	// byTemplate indexes each VPA by the workload that holds its pod template, with and without its namespace.
	byTemplate map[liveWorkload][]*live.VPA
	// candidates has the possible sources of each live workload. order lists its keys as they were found.
	candidates map[liveWorkload][]*sources.Workload
	order      []liveWorkload
	// vpas has the first VPA on each live workload.
	vpas      map[liveWorkload]*live.VPA
	matches   map[*sources.Workload]*match
	hasSource map[*live.VPA]bool
	guesses   finding.List
}

func (p *planner) match(workloads []*sources.Workload) *matcher {
	m := &matcher{
		planner:    p,
		byTemplate: map[liveWorkload][]*live.VPA{},
		candidates: map[liveWorkload][]*sources.Workload{},
		vpas:       map[liveWorkload]*live.VPA{},
		matches:    map[*sources.Workload]*match{},
		hasSource:  map[*live.VPA]bool{},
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
		m.addCandidate(w)
	}
	for _, at := range m.order {
		m.assign(at)
	}
	return m
}

// addCandidate records a workload as a possible source of the live workloads that it matches.
func (m *matcher) addCandidate(w *sources.Workload) {
	found := map[*live.State]*live.VPA{}
	var first *live.VPA
	for _, cluster := range m.clusters {
		var vpas []*live.VPA
		for _, o := range w.WithRollouts() {
			key := kube.KeyOf(cmp.Or(o.Namespace, w.Namespace, m.Namespace), o.Ref)
			vpas = append(vpas, m.byTemplate[liveWorkload{cluster, key}]...)
		}
		if len(vpas) == 0 {
			continue
		}
		found[cluster] = vpas[0]
		first = cmp.Or(first, vpas[0])
		for _, v := range vpas {
			m.hasSource[v] = true
		}
		if targets := targetsOf(vpas); len(targets) > 1 {
			m.matches[w].ambiguity = fmt.Sprintf("it matches %d live workloads: %s; choose a namespace with -n",
				len(targets), sources.JoinNames(targets))
			return
		}
	}
	if first == nil {
		return
	}
	for _, cluster := range m.clusters {
		at := liveWorkload{cluster, cmp.Or(found[cluster], first).TargetKey()}
		// A cluster that runs it with no VPA counts too, since an edit reaches that cluster as well.
		if found[cluster] == nil && cluster.Workload(at.key) == nil {
			continue
		}
		if m.candidates[at] == nil {
			m.order = append(m.order, at)
		}
		m.candidates[at] = append(m.candidates[at], w)
		m.vpas[at] = found[cluster]
	}
}

// assign gives a live workload's evidence to the candidates that pair chooses, and tells ambiguous ones why they
// get none.
func (m *matcher) assign(at liveWorkload) {
	observation := decide.Observation{VPA: m.vpas[at], Live: at.cluster.Workload(at.key)}
	if observation.VPA != nil {
		observation.Live = observation.VPA.Workload
	}
	if len(m.clusters) > 1 {
		observation.Cluster = at.cluster.Cluster
	}
	var clusters []string
	for _, cluster := range m.clusters {
		if m.candidates[liveWorkload{cluster, at.key}] != nil {
			clusters = append(clusters, cluster.Cluster)
		}
	}
	chosen, ambiguous := pair(m.candidates[at], at.cluster.Cluster, clusters)
	for _, w := range chosen {
		m.matches[w].observations = append(m.matches[w].observations, observation)
		if len(m.candidates[at]) > 1 && len(m.clusters) > 1 && !isNamedAfter(w, at.cluster.Cluster) {
			m.guesses = append(m.guesses, finding.Finding{
				Message: w.Label() + " is taken to run in the cluster " + at.cluster.Cluster,
				Fix:     "if it does not, name each dump or context after its overlay",
			})
		}
	}
	var places []string
	for _, w := range ambiguous {
		places = append(places, cmp.Or(rootName(w), w.Position.String()))
	}
	for _, w := range ambiguous {
		m.matches[w].ambiguity = fmt.Sprintf(
			"%d sources match the live %s %s/%s: %s; name only the path that is deployed, or give each its cluster",
			len(places), at.key.Kind, at.key.Namespace, at.key.Name, sources.JoinNames(places))
	}
}

// rootName returns the workload's label, or "" if that adds nothing to its position.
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

// countWithoutSource counts the VPAs that match no workload. It fails if no VPA matches any.
func (m *matcher) countWithoutSource() (int, error) {
	var vpas, unmanaged int
	for _, cluster := range m.clusters {
		vpas += len(cluster.VPAs)
		unmanaged += cluster.Unmanaged
	}
	if len(m.hasSource) > 0 {
		return vpas - len(m.hasSource), nil
	}
	fix := "check -n or -A"
	if vpas > 0 {
		fix += "; if kustomize renames the workloads, name the overlay and not its base"
	}
	if unmanaged > 0 {
		fix += fmt.Sprintf("; --unmanaged adds %d that vpagen did not render", unmanaged)
	} else if vpas == 0 {
		fix += ", and that the VPAs are applied"
	}
	workloads := slices.DeleteFunc(m.set.Workloads(), (*sources.Workload).LacksTemplate)
	return 0, fmt.Errorf("no VPA targets a workload of the sources (found %s and %s); %s",
		output.Count(vpas, "VPA"), output.Count(len(workloads), "workload"), fix)
}
