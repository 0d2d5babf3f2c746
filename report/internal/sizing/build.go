package sizing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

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
	for _, state := range states {
		firstRow := len(b.Containers)
		cluster := state.Cluster
		if len(states) == 1 {
			cluster = ""
		}
		b.addCluster(state, cluster)
		b.Clusters = append(b.Clusters, Cluster{
			Total: b.totalOf(state.Cluster, b.Containers[firstRow:]),
			Time:  state.At.UTC().Truncate(time.Second),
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
	counted := map[kube.Key]bool{}
	sized := b.Planned
	if sized == nil {
		sized = rightsize.Estimate(state, b.Config, decide.Options{Threshold: decide.DefaultThreshold, Now: b.Now})
	}
	labelsUnknown := false
	for _, v := range state.VPAs {
		subject := Subject{
			Namespace: v.Namespace,
			VPA:       v.Name,
			Kind:      v.Target.Kind,
			Workload:  v.Target.Name,
			Profile:   v.Labels[keys.Profile],
			Mode:      v.Mode,
			Cluster:   cluster,
		}
		var reasons []string
		for _, problem := range v.Problems {
			b.Problems = append(b.Problems, Problem{subject, problem.Reason, problem.Message})
			reasons = append(reasons, string(problem.Reason))
		}
		// A workload counts once, however many VPAs it has.
		if len(v.Containers) == 0 || counted[v.TargetKey()] || slices.Contains(reasons, string(live.TargetMissing)) {
			continue
		}
		counted[v.TargetKey()] = true
		row := Row{Subject: subject, NotWorking: strings.Join(slices.Compact(reasons), " "), Acting: v.Acts}
		if b.Options.By != "" {
			var known bool
			row.Group, known = state.Label(v.Workload, v.Namespace, b.Options.By)
			labelsUnknown = labelsUnknown || !known
		}
		var plan decide.Sizing
		if v.Workload != nil {
			plan = sized[v.Workload.Object]
		}
		for _, container := range v.Containers {
			b.Containers = append(b.Containers, b.newRow(row, v, container, plan))
		}
	}
	if state.ScalersUnread != nil {
		b.Report.Warnings = append(b.Report.Warnings,
			"The HPAs of "+state.Cluster+" are unknown, so what is reachable may be less: "+
				state.ScalersUnread.Error()+".")
	}
	if labelsUnknown {
		b.Report.Warnings = append(b.Report.Warnings,
			"The labels of some Namespaces of "+state.Cluster+" are unknown; "+
				"add ns to the dump, or namespaces to the role.")
	}
}

// newRow completes a row that has the fields which all containers of a workload share.
func (b builder) newRow(row Row, v *live.VPA, container evidence.Usage, plan decide.Sizing) Row {
	row.Container = container.Container
	row.OOMKilled = container.OOMKilled
	if v.Workload != nil {
		row.Replicas = new(v.Workload.Replicas)
	}
	if container.History != nil {
		row.HistoryDays = new(evidence.Days(container.History.Length))
	}
	row.CPU = b.compare(corev1.ResourceCPU, v, container, plan)
	row.Memory = b.compare(corev1.ResourceMemory, v, container, plan)
	row.Resources = blockOf(plan, container.Container)
	return row
}

func (b builder) compare(
	name corev1.ResourceName, v *live.VPA, container evidence.Usage, plan decide.Sizing,
) *Comparison {
	r := container.For(name)
	if r == nil {
		return nil
	}
	c := &Comparison{
		Target:         r.Target,
		LowerBound:     r.Lower,
		UpperBound:     r.Upper,
		UncappedTarget: r.Uncapped,
		Capped:         r.Capped,
		Confidence:     evidence.Judge(container, name, evidence.Rules{}).Confidence,
		AtFloor:        r.AtFloor,
	}
	if r.Peak > 0 {
		c.Usage = &Usage{P50: r.P50, P90: r.P90, P99: r.P99}
	}
	if scaler := v.ScalerOn(container.Container, name); scaler != nil {
		c.ScaledBy = scaler.Kind + " " + scaler.Name
	}
	if v.Workload == nil || v.Workload.Template.Container(container.Container) == nil {
		return c
	}
	running := v.Workload.Template.Container(container.Container)
	declared, _ := running.Request(name)
	outcome, isSized := outcomeOf(plan, container.Container, name)
	request := evidence.Units(name, declared)
	if request == 0 && outcome.Skip.Code != decide.NotDeployed {
		request = outcome.From.Request // a LimitRange's default
	}
	c.Request = &request
	c.Difference = new(c.Target - request)
	if c.Rightsize = "left: no build in view makes it"; isSized {
		c.Rightsize = describe(outcome)
	}
	if limit, _ := running.Limits.Get(name); !limit.IsZero() && evidence.Units(name, limit) < c.Target {
		c.PassedLimit = evidence.Units(name, limit)
	}
	pods := v.Workload.Replicas
	spare := max(0, request-c.Target)
	cut := max(0, outcome.From.Request-outcome.To.Request)
	c.Total = Sum{
		Requested:   pods * request,
		Recommended: pods * c.Target,
		Spare:       pods * spare,
		Short:       pods * max(0, c.Target-request),
		Reachable:   pods * min(spare, cut),
	}
	c.Cost = b.price(name, c.Total)
	return c
}
