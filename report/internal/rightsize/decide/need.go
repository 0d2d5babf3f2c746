package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/report/internal/live"
)

// A need is the request that a value would have if it shared its place with no other.
type need struct {
	amount int64
	// held says why the request keeps its amount. A shared place may still raise it, unless it is frozen.
	held   string
	frozen bool
	// steps say how the amount came about.
	steps []string
	// upper is VPA's upper bound.
	upper int64
	doubt string
}

func (v *Value) hold(format string, args ...any) need {
	return need{amount: v.From.Request, held: fmt.Sprintf(format, args...)}
}

func (v *Value) freeze(format string, args ...any) need {
	n := v.hold(format, args...)
	n.frozen = true
	return n
}

// Wants reports whether a value has evidence for a change that is worth making.
func (o Options) Wants(v *Value) bool {
	n := o.needOf(v)
	return v.IsRegular() && n.held == "" && o.meetsThreshold(v.From.Request, n.amount)
}

// needOf returns the largest need among the clusters.
func (o Options) needOf(v *Value) need {
	w := v.Workload
	if n, found := v.frozenNeed(); found {
		return n
	}
	switch {
	case o.Only != "" && o.Only != v.Resource:
		return v.freeze("only %s is sized", o.Only)
	case v.Container.Sidecar:
		return v.hold("VPA does not size a native sidecar")
	case !v.IsRegular():
		return need{} // An init container's request only matters to the scheduler.
	case len(w.Observations) == 0:
		return v.hold("%s", w.Unseen)
	}
	var largest need
	for i, s := range w.Observations {
		n := o.needIn(v, s)
		if n.held != "" && s.Cluster != "" {
			n.held = "in " + s.Cluster + ", " + n.held
		}
		upper := max(largest.upper, n.upper)
		if i == 0 || n.amount > largest.amount {
			largest = n
		}
		largest.upper = upper
	}
	if largest.held == "" && len(w.Observations) > 1 {
		largest.steps = append(largest.steps, fmt.Sprintf("the largest of %d clusters", len(w.Observations)))
	}
	return largest
}

func (v *Value) frozenNeed() (_ need, found bool) {
	w := v.Workload
	if reason := w.Obstacle(); reason != "" {
		return v.freeze("%s", reason), true
	}
	scalers := w.Scalers
	for _, s := range w.Observations {
		if s.VPA != nil {
			scalers = slices.Concat(scalers, s.VPA.Scalers)
		} else if s.Live != nil {
			scalers = slices.Concat(scalers, s.Live.Scalers)
		}
	}
	if scaler := kube.ScalerOn(scalers, v.Container.Name, v.Resource); scaler != nil && v.IsRegular() {
		return v.freeze("%s %s scales on it", scaler.Kind, scaler.Name), true
	}
	for _, section := range kube.Sections {
		if amounts := v.Container.In(section); amounts.IsPlaceholder(v.Resource) {
			return v.freeze("%.40q is not a quantity; edit it by hand", amounts.Text(v.Resource)), true
		}
	}
	return need{}, false
}

// Obstacle says why the whole workload is left alone, or returns "".
func (w *Workload) Obstacle() string {
	switch {
	case w.Frozen != "":
		return w.Frozen
	case w.Template.HasPodResources:
		return "it has pod-level resources, which VPA does not support"
	case !w.guaranteed && w.Template.HasPlaceholder() && slices.ContainsFunc(w.Observations, Observation.isGuaranteed):
		return "it runs as Guaranteed, which its placeholders hide; edit it by hand"
	}
	for i, c := range w.Template.Containers {
		if w.Template.Container(c.Name) != &w.Template.Containers[i] {
			return fmt.Sprintf("two of its containers are named %s; rename one", c.Name)
		}
	}
	return ""
}

// Problem says why an observation is no evidence at all, or returns "".
func (s Observation) Problem() string {
	if s.VPA == nil {
		return "it has no VPA"
	}
	vpas := s.VPAs()
	if len(vpas) > 1 && slices.ContainsFunc(vpas, func(v *live.VPA) bool { return v.Acts }) {
		return problemOf(s.VPA, live.Duplicate)
	}
	if slices.ContainsFunc(vpas, isUsable) {
		return ""
	}
	return problemOf(s.VPA, blocking...)
}

// VPAs returns all the VPAs that target the workload.
func (s Observation) VPAs() []*live.VPA {
	if s.VPA == nil {
		return nil
	}
	return append([]*live.VPA{s.VPA}, s.VPA.Rivals...)
}

// blocking lists the problems that invalidate a recommendation.
var blocking = []live.Reason{live.TargetMissing, live.ConfigUnsupported, live.Paused, live.NoRecommendation}

func isUsable(v *live.VPA) bool { return problemOf(v, blocking...) == "" }

func problemOf(v *live.VPA, reasons ...live.Reason) string {
	for _, problem := range v.Problems {
		if slices.Contains(reasons, problem.Reason) {
			return fmt.Sprintf("VPA %s is not working: %s", v.Name, problem.Message)
		}
	}
	return ""
}

// needIn returns the largest need by the VPAs of a workload in one cluster.
// A VPA with no recommendation does not block the others.
func (o Options) needIn(v *Value, s Observation) need {
	if problem := s.Problem(); problem != "" {
		return v.hold("%s", problem)
	}
	var sized, held []need
	var largestTarget int64
	for _, vpa := range slices.DeleteFunc(s.VPAs(), func(vpa *live.VPA) bool { return !isUsable(vpa) }) {
		n, target := o.needBy(v, s, vpa)
		largestTarget = max(largestTarget, target)
		if n.held == "" {
			sized = append(sized, n)
		} else {
			held = append(held, n)
		}
	}
	if len(sized) == 0 {
		return held[0]
	}
	n := slices.MaxFunc(sized, func(a, b need) int { return cmp.Compare(a.amount, b.amount) })
	if len(held) > 0 && n.amount < min(largestTarget, v.From.Request) {
		n.amount = min(largestTarget, v.From.Request)
		n.steps = append(n.steps, "held by another VPA's target of "+v.text(largestTarget))
	} else if len(sized) > 1 {
		n.steps = append(n.steps, fmt.Sprintf("the largest of %d VPAs", len(sized)))
	}
	return n
}

// needBy returns the need by one VPA. It also returns the VPA's target, trusted or not, if that has samples.
func (o Options) needBy(v *Value, s Observation, vpa *live.VPA) (_ need, target int64) {
	c := vpa.Container(v.Container.Name)
	switch {
	case !vpa.Controls(v.Container.Name, v.Resource):
		return v.hold("the VPA does not control it"), 0
	case c == nil || c.For(v.Resource) == nil:
		return v.hold("no recommendation yet"), 0
	}
	r := c.For(v.Resource)
	if r.Groundless {
		return v.hold("no evidence: %s", r.Doubt), 0
	}
	// With a checkpoint, how much history is enough is for the policy to say.
	if r.Confidence == live.Low && !r.IsYoung && !o.AllowLowConfidence {
		return v.hold("low confidence: %s", r.Doubt), r.Target
	}
	return o.size(v, evidence{s, c, r}), r.Target
}

// OptOut says why a workload is frozen, going by the first of some objects that has the annotation.
// Any value but "enabled" opts out.
func OptOut(holders ...*kube.Object) string {
	for _, o := range holders {
		switch value := o.Annotations[keys.Rightsize]; {
		case strings.EqualFold(value, "enabled"):
			return ""
		case value != "":
			return o.Kind + " " + o.Name + " has " + keys.Rightsize + ": " + keys.RightsizeDisabled
		}
	}
	return ""
}
