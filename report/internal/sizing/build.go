package sizing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/readiness"
)

// Options says what a report is to have.
type Options struct {
	// Config gives the prices, the policy of rightsize and the profiles.
	Config *profiles.Config
	// By is a label to group by, and ReadyFor a profile to judge each workload for. Each may be empty.
	By, ReadyFor string
	Now          time.Time
	// Planned has what a real plan makes of the workloads. Without it, they are estimated.
	Planned rightsize.Sized
	// Warnings are added to the report.
	Warnings []string
}

type builder struct {
	Options
	*Report
}

// Build makes the report.
func Build(states []*live.State, options Options) *Report {
	b := builder{options, &Report{
		Prices:       Prices(options.Config.Prices),
		Policy:       options.Config.Rightsize.String(),
		IsUpperBound: options.Planned == nil,
		Warnings:     slices.Clone(options.Warnings),
		Clusters:     []Cluster{},
		Containers:   []Row{},
		Problems:     []Problem{},
		Uncovered:    []Uncovered{},
	}}
	for _, warning := range live.Warnings(states) {
		b.Report.Warnings = append(b.Report.Warnings, warning+".")
	}
	for _, state := range states {
		firstRow := len(b.Containers)
		cluster := state.Cluster
		if len(states) == 1 {
			cluster = ""
		}
		b.addCluster(state, cluster)
		b.Clusters = append(b.Clusters, Cluster{
			Total:      b.totalOf(state.Cluster, b.Containers[firstRow:]),
			Time:       state.At.UTC().Truncate(time.Second),
			HistoryEnd: cmp.Or(state.Record, &evidence.Record{}).End.UTC(),
		})
	}
	slices.SortStableFunc(b.Containers, func(x, y Row) int { return cmp.Compare(y.Impact(), x.Impact()) })
	b.Total = b.totalOf("", b.Containers)
	b.Namespaces = b.totalsBy(func(r Row) string { return r.Namespace })
	b.Profiles = b.totalsBy(func(r Row) string { return r.Profile })
	if options.By != "" {
		b.Report.By = options.By
		b.Groups = b.totalsBy(func(r Row) string { return r.Group })
	}
	if options.ReadyFor != "" {
		b.Readiness = readiness.Judge(states, options.Config, options.ReadyFor)
	}
	return b.Report
}

func (b builder) addCluster(state *live.State, cluster string) {
	b.VPAs += len(state.VPAs)
	b.LeftOut += state.Unmanaged
	b.addUncovered(cluster, state.Uncovered)
	sized := b.Planned
	if sized == nil {
		sized = rightsize.Estimate(state, b.Config, decide.Options{Threshold: decide.DefaultThreshold, Now: b.Now})
	}
	labelsUnknown := false
	for _, e := range b.entriesOf(state, cluster) {
		if b.Options.By != "" {
			var known bool
			e.Group, known = state.Label(e.workload, e.Namespace, b.Options.By)
			labelsUnknown = labelsUnknown || !known
		}
		if e.workload != nil {
			e.plan = sized[e.workload.Object]
		}
		for _, usages := range e.containers() {
			b.Containers = append(b.Containers, b.newRow(e, usages))
		}
	}
	warn := func(text string) { b.Report.Warnings = append(b.Report.Warnings, text+".") }
	if state.ScalersUnread != nil {
		warn("The HPAs of " + state.Cluster + " are unknown, so what is reachable may be less: " +
			state.ScalersUnread.Error())
	}
	if labelsUnknown {
		warn("The labels of some Namespaces of " + state.Cluster +
			" are unknown; add ns to the dump, or namespaces to the role")
	}
}

// entriesOf has one for each workload with evidence, however many VPAs it has. It adds their problems to the report.
func (b builder) entriesOf(state *live.State, cluster string) (entries []entry) {
	counted := map[kube.Key]bool{}
	for _, v := range state.VPAs {
		subject := Subject{
			Namespace: v.Namespace, VPA: v.Name, Kind: v.Target.Kind, Workload: v.Target.Name,
			Profile: v.Labels[keys.Profile], Mode: v.Mode, Cluster: cluster,
		}
		var reasons []string
		for _, problem := range v.Problems {
			b.Problems = append(b.Problems, Problem{subject, problem.Reason, problem.Message})
			reasons = append(reasons, string(problem.Reason))
		}
		row := Row{Subject: subject, NotWorking: strings.Join(slices.Compact(reasons), " "), Acting: v.Acts}
		e := entry{Row: row, workload: v.Workload, scalers: v.Scalers, usages: v.Containers}
		if len(e.containers()) > 0 && !counted[v.TargetKey()] && !slices.Contains(reasons, string(live.TargetMissing)) {
			counted[v.TargetKey()], entries = true, append(entries, e)
		}
	}
	byName := func(a, b *live.Workload) int { return cmp.Compare(a.String(), b.String()) }
	for _, w := range slices.SortedFunc(state.Workloads(), byName) {
		// An operator's resource stands for the workloads that it makes.
		if !counted[w.Key("")] && (w.Controller == nil || !counted[kube.KeyOf(w.Namespace, *w.Controller)]) {
			subject := Subject{Namespace: w.Namespace, Kind: w.Kind, Workload: w.Name, Cluster: cluster}
			e := entry{Row: Row{Subject: subject, Acting: len(w.Acting) > 0}, workload: w, scalers: w.Scalers}
			if len(e.containers()) > 0 {
				entries = append(entries, e)
			}
		}
	}
	return entries
}
