package sizing

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// An entry is a workload, with the fields that all its rows share.
type entry struct {
	Row
	// workload is nil if it could not be read.
	workload *live.Workload
	scalers  []*kube.Object
	// usages are its VPA's.
	usages []evidence.Usage
	plan   decide.Sizing
}

// containers returns the usages of each. Prometheus adds only the containers of the template, as it also has those
// that are long gone.
func (e entry) containers() (all [][]evidence.Usage) {
	for _, u := range e.usages {
		all = append(all, []evidence.Usage{u})
	}
	if e.workload == nil {
		return all
	}
	for _, u := range e.workload.Measured {
		switch i := slices.IndexFunc(e.usages,
			func(other evidence.Usage) bool { return other.Container == u.Container }); {
		case u.IsOfOtherPods || u.CPU == nil && u.Memory == nil:
		case i >= 0:
			all[i] = append(all[i], u)
		case e.workload.Template.Container(u.Container) != nil:
			all = append(all, []evidence.Usage{u})
		}
	}
	return all
}

func (b builder) newRow(e entry, usages []evidence.Usage) Row {
	row, latest := e.Row, usages[len(usages)-1]
	row.Container = latest.Container
	row.OOMKilled = latest.OOMKilled
	row.OOMKilledAt = latest.KilledAt.UTC()
	if e.workload != nil {
		row.Replicas = new(e.workload.Replicas)
	}
	for _, u := range usages {
		if u.History != nil && (row.HistoryDays == nil || evidence.Days(u.History.Length) > *row.HistoryDays) {
			row.HistoryDays = new(evidence.Days(u.History.Length))
		}
	}
	row.CPU = b.compare(corev1.ResourceCPU, e, usages)
	row.Memory = b.compare(corev1.ResourceMemory, e, usages)
	row.Resources = blockOf(e.plan, row.Container)
	return row
}

// figuresOf shows the source with the larger need. It returns nil if none has figures.
func figuresOf(name corev1.ResourceName, usages []evidence.Usage) *Comparison {
	usages = slices.DeleteFunc(slices.Clone(usages), func(u evidence.Usage) bool { return u.For(name) == nil })
	if len(usages) == 0 {
		return nil
	}
	need := func(u evidence.Usage) int64 {
		if amount, isFloor := u.For(name).Need(name); !isFloor || !u.For(name).AtFloor {
			return amount
		}
		return 0
	}
	u := slices.MaxFunc(usages, func(a, b evidence.Usage) int { return cmp.Compare(need(a), need(b)) })
	f, latest := u.For(name), usages[len(usages)-1]
	c := &Comparison{
		Target: f.Target, LowerBound: f.Lower, UpperBound: f.Upper, UncappedTarget: f.Uncapped, Capped: f.Capped,
		Confidence: evidence.Judge(u, name, evidence.Rules{}).Confidence, AtFloor: f.AtFloor,
		Source: u.Source, Series: latest.Series,
	}
	if f.Peak > 0 {
		c.Usage = &Usage{P50: f.P50, P90: f.P90, P99: f.P99}
	}
	if name == corev1.ResourceCPU && latest.IsThrottled() {
		c.ThrottledPercent = math.Round(100 * latest.Throttled)
	}
	return c
}

func (b builder) compare(name corev1.ResourceName, e entry, usages []evidence.Usage) *Comparison {
	c, container := figuresOf(name, usages), usages[0].Container
	if c == nil {
		return nil
	}
	if scaler := kube.ScalerOn(e.scalers, container, name); scaler != nil {
		c.ScaledBy = scaler.ShortName()
	}
	if e.workload == nil || e.workload.Template.Container(container) == nil {
		return c
	}
	running := e.workload.Template.Container(container)
	declared, _ := running.Request(name)
	outcome, isSized := outcomeOf(e.plan, container, name)
	request := evidence.Units(name, declared)
	if request == 0 && outcome.Skip.Code != decide.NotDeployed {
		request = outcome.From.Request // a LimitRange's default
	}
	c.Request, c.Difference, c.Next = &request, new(c.Target-request), request
	c.Rightsize = "left: no build in view makes it"
	if isSized {
		c.Rightsize = describe(outcome)
	}
	if outcome.Changes() {
		c.Next = outcome.To.Request
	}
	c.Replay = evidence.ReplayOf(usages, name, request, c.Next)
	if limit, _ := running.Limits.Get(name); !limit.IsZero() && evidence.Units(name, limit) < c.Target {
		c.PassedLimit = evidence.Units(name, limit)
	}
	c.asWritten = sumOf(float64(e.workload.Replicas), c.Target, []int64{request})
	c.Total, c.Uncounted = totalFor(e.workload, container, name, c, outcome)
	c.Cost = b.price(name, c.Total)
	return c
}

// totalFor goes by what really runs, and says why if that is unknown.
func totalFor(
	w *live.Workload, container string, name corev1.ResourceName, c *Comparison, o decide.Outcome,
) (Sum, Uncounted) {
	pods, isKnown := w.UsualPods(container)
	if !isKnown {
		return Sum{}, Intermittent
	}
	requests := []int64{*c.Request}
	if w.Resizer(container, name) != nil {
		requests = nil
		for _, pod := range w.Running {
			if pod[container] != nil {
				requests = append(requests, pod[container][name])
			}
		}
	}
	if requests == nil {
		return Sum{}, Resized
	}
	total := sumOf(pods, c.Target, requests)
	change := int64(math.Round(w.PodsAsWritten(container, name, *c.Request) * float64(o.To.Request-o.From.Request)))
	total.Reachable, total.Raised = min(total.Spare, max(0, -change)), max(0, change)
	return total, ""
}

// sumOf takes the requests for a sample of the pods.
func sumOf(pods float64, target int64, requests []int64) Sum {
	var s Sum
	for _, request := range requests {
		s = s.plus(Sum{Requested: request, Recommended: target, Spare: max(0, request-target),
			Short: max(0, target-request)})
	}
	scaled := func(amount int64) int64 { return int64(math.Round(float64(amount) * pods / float64(len(requests)))) }
	return Sum{Requested: scaled(s.Requested), Recommended: scaled(s.Recommended), Spare: scaled(s.Spare),
		Short: scaled(s.Short)}
}
