package sizing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/readiness"
)

// Options says what a report is to have.
type Options struct {
	// Config gives the prices, the policy of rightsize and the profiles.
	Config *profiles.Config
	// By is a label to group by, and ReadyFor a profile to judge each workload for. Each may be empty.
	By, ReadyFor string
}

type builder struct {
	Options
	*Report
}

// Build makes the report.
func Build(states []*live.State, options Options) *Report {
	b := builder{options, &Report{
		Prices:     Prices(options.Config.Prices),
		Clusters:   []Cluster{},
		Containers: []Row{},
		Problems:   []Problem{},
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
	counted := map[kube.Key]bool{}
	ranges := limitRangesByNamespace(state)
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
		plan := planFor(v, b.Config, ranges[v.Namespace])
		for _, container := range v.Containers {
			b.Containers = append(b.Containers, b.newRow(row, v, container, plan))
		}
	}
	if state.ScalersUnread != nil {
		b.Warnings = append(b.Warnings, "The HPAs of "+state.Cluster+" are unknown, so what is reachable may be less: "+
			state.ScalersUnread.Error()+".")
	}
	if labelsUnknown {
		b.Warnings = append(b.Warnings, "The labels of some Namespaces of "+state.Cluster+" are unknown; "+
			"add ns to the dump, or namespaces to the role.")
	}
}

// newRow completes a row that has the fields which all containers of a workload share.
func (b builder) newRow(row Row, v *live.VPA, container live.Container, plan plan) Row {
	row.Container = container.Name
	row.OOMKilled = container.Killed != nil
	if v.Workload != nil {
		row.Replicas = new(v.Workload.Replicas)
	}
	if container.Checkpoint != nil {
		row.HistoryDays = new(live.Days(container.Checkpoint.History))
	}
	row.CPU = b.compare(corev1.ResourceCPU, v, container, plan)
	row.Memory = b.compare(corev1.ResourceMemory, v, container, plan)
	row.Resources = plan.resourcesYAML(container)
	return row
}

func (b builder) compare(name corev1.ResourceName, v *live.VPA, container live.Container, plan plan) *Comparison {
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
		Confidence:     r.Confidence,
		AtFloor:        r.AtFloor,
		Usage:          usageOf(container.Checkpoint, name),
	}
	if scaler := v.ScalerOn(container.Name, name); scaler != nil {
		c.ScaledBy = scaler.Kind + " " + scaler.Name
	}
	value := plan.value(container.Name, name)
	if value == nil {
		return c
	}
	declared, _ := value.Container.Request(name)
	request := live.Units(name, declared)
	c.Request = &request
	c.Difference = new(c.Target - request)
	c.Rightsize = describe(value)
	if limit, _ := value.Container.Limits.Get(name); !limit.IsZero() && live.Units(name, limit) < c.Target {
		c.PassedLimit = live.Units(name, limit)
	}
	pods := v.Workload.Replicas
	spare := max(0, request-c.Target)
	cut := max(0, request-value.To().Request)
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

func usageOf(checkpoint *live.Checkpoint, name corev1.ResourceName) *Usage {
	if checkpoint == nil || checkpoint.Percentile(name, 1) == 0 {
		return nil
	}
	return &Usage{
		P50: checkpoint.Percentile(name, 0.5),
		P90: checkpoint.Percentile(name, 0.9),
		P99: checkpoint.Percentile(name, 0.99),
	}
}
