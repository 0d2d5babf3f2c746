package rightsize

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// record turns the decisions into the outcomes and the cost of the plan.
func (p *planner) record() {
	plan := p.plan
	for _, s := range p.subjects {
		if s.isAsked || len(s.sizing.Written) > 0 {
			p.recordSubject(s)
		}
		for _, t := range s.instances {
			if t.workload != nil {
				plan.Sized[t.workload.Object] = s.sizing
			}
		}
	}
	plan.hide = p.Secrets.Hider()
	for _, outcomes := range [][]Outcome{plan.Changes, plan.Skipped} {
		for i := range outcomes {
			outcomes[i].Reason = plan.hide(Describe(outcomes[i].decided))
			plan.Cost.Monthly = evidence.Cents(plan.Cost.Monthly + outcomes[i].MonthlyCost)
		}
	}
	for _, cluster := range p.clusters {
		plan.Clusters = append(plan.Clusters, cluster.Cluster)
		plan.Times[cluster.Cluster] = cluster.At.UTC().Truncate(time.Second)
		if cluster.Record != nil {
			plan.HistoryEnds[cluster.Cluster] = cluster.Record.End.UTC()
		}
	}
	plan.Files = plan.Drafts.Paths()
	plan.WithoutVPA = len(plan.Uncovered)
}

func (p *planner) recordSubject(s *subject) {
	base := Outcome{Subject: Subject{s.Namespace, s.Kind, s.Name, s.label(), s.Position}}
	// A source with no namespace may have matched in any, and the reader has to see whose figures these are.
	if len(s.instances) > 0 {
		base.Namespace = s.instances[0].key.Namespace
	}
	if policy := s.config.Rightsize.String(); !slices.Contains(p.plan.Policies, policy) {
		p.plan.Policies = append(p.plan.Policies, policy)
	}
	switch hold := s.pod.Hold; {
	case s.WhyIneligible(p.kinds) != "" && !slices.ContainsFunc(s.instances, instance.hasEvidence):
		// A hook can have no VPA, and is no news.
	case !s.hasSource() && !s.hold.IsSet():
		if hasContainers(s.Workload.Workload) {
			p.plan.Uncovered = append(p.plan.Uncovered, base.Subject)
		}
	case hold.IsSet():
		base.Code, base.decided = hold.Code, decide.Outcome{Skip: hold}
		p.plan.add(&p.plan.Skipped, base)
	default:
		p.recordOutcomes(s, base)
	}
}

func (p *planner) recordOutcomes(s *subject, base Outcome) {
	built := decide.SizesOf(s.template, s.pod.Ranges)
	for i, o := range s.sizing.Outcomes {
		isRetargeted := func(t *trigger) bool { return t.moves() && t.metric().Covers(o.Container, o.Resource) }
		if o.Changes() && o.To == built[i] && p.patch == nil && !slices.ContainsFunc(s.triggers, isRetargeted) {
			// An earlier run wrote it.
			o.Skip = decide.Reason{Code: decide.NotDeployed, Who: s.pod.Runs[0].Cluster,
				Detail: describeDifference(o, o.To)}
			o.To = o.From
		}
		outcome := base
		outcome.Container, outcome.Resource, outcome.decided = o.Container, string(o.Resource), o
		outcome.Evidence = evidenceOf(s, o)
		switch {
		case o.Changes():
			outcome.Request, outcome.Limit = p.stepsOf(s, o, o.To)
			outcome.decides = len(o.Steps) > 0 && o.Steps[0].Code != decide.Shared &&
				o.Steps[0].Code != decide.SharedLimit
			outcome.MonthlyCost, outcome.location = costOf(s, o), p.writtenFor(s, o)
			outcome.Replay = evidence.ReplayOf(usagesOf(s, o), o.Resource, o.From.Request, o.To.Request)
			outcome.HPA = p.retargetsOf(s, o)
			p.plan.add(&p.plan.Changes, outcome)
		case o.IsRegular && s.isAsked && cmp.Or(p.Only, o.Resource) == o.Resource:
			outcome.Code = o.Skip.Code
			if o.Wanted != (decide.Size{}) {
				outcome.Request, outcome.Limit = p.stepsOf(s, o, o.Wanted)
			}
			p.plan.add(&p.plan.Skipped, outcome)
		}
	}
}

// writtenFor returns where a change is written: its request, or else its limit.
func (p *planner) writtenFor(s *subject, o decide.Outcome) *locate.Location {
	f := decide.Figure{Container: o.Container, Resource: o.Resource, Section: kube.Requests}
	if s.sizing.Written[f] == 0 {
		f.Section = kube.Limits
	}
	return p.places[s.pod.Places[f]].Location
}

func (p *Plan) add(list *[]Outcome, o Outcome) {
	o.order = len(p.Changes) + len(p.Skipped)
	*list = append(*list, o)
}

func costOf(s *subject, o decide.Outcome) (cost float64) {
	for _, t := range s.instances {
		if o.IsRegular && t.workload != nil {
			pods := t.workload.PodsAsWritten(o.Container, o.Resource, o.From.Request)
			cost += pods * evidence.MonthlyCost(s.pod.Prices, o.Resource, o.To.Request-o.From.Request)
		}
	}
	return evidence.Cents(cost)
}

func (p *planner) stepsOf(s *subject, o decide.Outcome, to decide.Size) (request, limit *Step) {
	step := func(section kube.Section, from, to int64) *Step {
		f := decide.Figure{Container: o.Container, Resource: o.Resource, Section: section}
		step := &Step{From: from, To: to}
		if number, found := s.pod.Places[f]; found {
			step.ValuesPath = p.places[number].ValuesPath.String()
			if s.sizing.Written[f] > 0 {
				step.File, step.Line = p.places[number].File, p.places[number].ValueLine
			}
		}
		return step
	}
	if to.Limit != o.From.Limit {
		limit = step(kube.Limits, o.From.Limit, to.Limit)
	}
	return step(kube.Requests, o.From.Request, to.Request), limit
}

func (p *planner) retargetsOf(s *subject, o decide.Outcome) (all []Retarget) {
	for i, scaling := range s.sizing.Targets {
		if !o.IsRegular || !scaling.Covers(o.Container, o.Resource) {
			continue
		}
		step := Step{From: scaling.Percent, To: scaling.To}
		if i < len(s.triggers) && s.triggers[i].moves() {
			at := p.places[s.triggers[i].place]
			step.File, step.Line, step.ValuesPath = at.File, at.ValueLine, at.ValuesPath.String()
		}
		all = append(all, Retarget{scaling.Scaler, step})
	}
	return all
}

func usagesOf(s *subject, o decide.Outcome) (all []evidence.Usage) {
	for _, run := range s.pod.Runs {
		for _, usage := range run.Usage {
			if usage.Container == o.Container && !usage.IsOfOtherPods {
				all = append(all, usage)
			}
		}
	}
	return all
}

func evidenceOf(s *subject, o decide.Outcome) (all []Evidence) {
	for _, run := range s.pod.Runs {
		for _, usage := range run.Usage {
			f := usage.For(o.Resource)
			if usage.Container != o.Container || f == nil {
				continue
			}
			e := Evidence{
				Cluster: run.Cluster, Source: usage.Source, VPA: usage.Name, Pods: run.Pods,
				Target: f.Target, LowerBound: f.Lower, UpperBound: f.Upper, Peak: f.Peak,
				OOMKilledAt: usage.KilledAt.UTC(), ThrottledPercent: math.Round(usage.Throttled*1000) / 10,
			}
			if usage.History != nil {
				e.HistoryDays = new(evidence.Days(usage.History.Length))
			}
			all = append(all, e)
		}
	}
	return all
}
