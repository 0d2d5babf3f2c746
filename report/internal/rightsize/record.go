package rightsize

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
)

// record turns the decisions into the outcomes, the cost and the warnings of the plan.
func (p *planner) record() {
	plan := p.plan
	recorded := map[*live.VPA]bool{}
	for _, s := range p.subjects {
		// A named file, and the kustomization that builds it, are one workload.
		if !s.Indirect || len(s.Observations) == 0 || !recorded[s.Observations[0].VPA] {
			p.recordSubject(s)
		}
		for _, observation := range s.Observations {
			recorded[observation.VPA] = observation.VPA != nil
		}
	}
	for _, guess := range p.guesses {
		plan.warn(guess)
	}
	for _, o := range plan.Changes {
		plan.Cost.Monthly += o.MonthlyCost
	}
	plan.Cost.Monthly = live.Cents(plan.Cost.Monthly)
	for _, cluster := range p.clusters {
		plan.Clusters = append(plan.Clusters, cluster.Cluster)
	}
	p.recordFiles()
}

// recordFiles lists the drafts, and warns of each one that the user may not expect to change.
func (p *planner) recordFiles() {
	expected := sync.OnceValue(p.expectedFiles)
	for _, draft := range p.plan.Drafts {
		p.plan.Files = append(p.plan.Files, draft.Path)
		if p.Patch == "" && !p.set.IsWithin(draft.Path) && !expected()[p.files.Canonical(draft.Path)] {
			p.plan.warn(finding.Finding{
				Position: finding.Position{File: draft.Path},
				Message:  "this file is outside the paths given, and whatever else is built on it changes too",
				Fix:      "to change one overlay alone, use --patch",
			})
		}
	}
}

// expectedFiles returns the changed files that a deployer among the paths deploys, or that --values names.
func (p *planner) expectedFiles() map[string]bool {
	files := map[string]bool{}
	for c := range p.changes(p.subjects...) {
		w := c.subject.source
		isNamedChart := w.Release != nil && w.Origin.Step.Parent == nil
		if !c.subject.Indirect && (len(w.Deployers()) > 0 || isNamedChart) {
			files[p.files.Canonical(c.File)] = true
		}
	}
	return files
}

func (p *planner) recordSubject(s *subject) {
	w := s.source
	base := Outcome{
		Namespace: w.Namespace,
		Kind:      w.Kind,
		Workload:  w.Name,
		Root:      w.Label(),
		Reason:    s.skipReason(),
		position:  w.Position,
	}
	seen := len(s.Observations) > 0
	// A source with no namespace may have matched in any, and the reader has to see whose figures these are.
	if seen {
		base.Namespace = namespaceOf(s.Observations[0])
	}
	if s.lacksVPA && !w.LacksTemplate() {
		p.plan.WithoutVPA++
	}
	if !slices.ContainsFunc(s.Values, (*decide.Value).Changes) {
		if s.Indirect || s.lacksVPA {
			return
		}
		if base.Reason != "" {
			p.plan.add(&p.plan.Skipped, base)
			return
		}
	}
	for _, v := range s.Values {
		outcome := base
		outcome.Container = v.Container.Name
		outcome.Resource = string(v.Resource)
		outcome.Reason = v.Why
		isSelected := p.Resource == "" || p.Resource == outcome.Resource
		switch {
		case v.Changes():
			p.describeChange(s, v, &outcome)
			p.warnOfChange(s, v, outcome.Evidence)
			p.plan.add(&p.plan.Changes, outcome)
		case isSelected && v.IsRegular() && seen && !s.Indirect:
			outcome.Evidence = p.evidenceOf(s, v)
			p.describeSteps(v, v.Wanted, &outcome)
			p.plan.add(&p.plan.Skipped, outcome)
		}
	}
}

func (p *Plan) add(list *[]Outcome, o Outcome) {
	o.order = len(p.Changes) + len(p.Skipped)
	*list = append(*list, o)
}

// skipReason says why nothing of a subject is sized, or returns "".
func (s *subject) skipReason() string {
	switch {
	case len(s.Observations) == 0:
		return s.Unseen
	case !slices.ContainsFunc(s.Observations, func(in decide.Observation) bool { return in.Problem() == "" }):
		return s.Observations[0].Problem()
	}
	return s.Obstacle()
}

func (p *planner) describeChange(s *subject, v *decide.Value, outcome *Outcome) {
	p.describeSteps(v, v.To(), outcome)
	outcome.Evidence = p.evidenceOf(s, v)
	if v.IsRegular() {
		prices := p.set.Config().Prices
		perPod := v.To().Request - v.From.Request
		for _, observation := range s.Observations {
			outcome.MonthlyCost += live.MonthlyCost(prices, v.Resource, podsOf(s, observation)*perPod)
		}
	}
	outcome.MonthlyCost = live.Cents(outcome.MonthlyCost)
}

func (p *planner) warnOfChange(s *subject, v *decide.Value, evidence []Evidence) {
	name := v.Container.Name + " " + string(v.Resource)
	if limit := v.ExceededLiveLimit(); limit != "" {
		p.warnAt(s, "the new request for "+name+" is above the live limit of "+limit,
			"if an overlay sets that limit, name the overlay instead")
	}
	if v.Doubt != "" {
		p.warnAt(s, v.Doubt+" hides the range of "+name+", and so how much history is behind the cut",
			"check that the VPA has run for a day or more")
	}
	if others := v.Request.Others; others != "" {
		p.warnAt(s, "others get its raise too: "+others, "")
	}
	isCut := v.To().Request < v.From.Request
	lacksCheckpoint := slices.ContainsFunc(evidence, func(e Evidence) bool { return e.HistoryDays == nil })
	if isCut && lacksCheckpoint && s.Policy.MinHistory > 24*time.Hour {
		p.plan.warn(finding.Finding{
			Message: "without VPA's checkpoints, some cuts go by the range, and not by minHistory",
			Fix:     "add vpacheckpoint to the dump, or the right to list them to the role",
		})
	}
}

func (p *planner) describeSteps(v *decide.Value, to decide.Size, outcome *Outcome) {
	step := func(place *decide.Place, from, to int64) *Step {
		s := &Step{From: from, To: to, ValuesPath: place.Key}
		if at := p.locations[place]; at != nil && place.To > 0 {
			s.File = at.File
			if p.Patch == "" {
				s.Line, _ = p.files.Check(at.Address) // blockUnwritable has checked it
			}
		}
		return s
	}
	if to == (decide.Size{}) {
		return
	}
	outcome.Request = step(v.Request, v.From.Request, to.Request)
	if to.Limit != v.From.Limit {
		outcome.Limit = step(v.Limit, v.From.Limit, to.Limit)
	}
}

func (p *planner) evidenceOf(s *subject, v *decide.Value) (all []Evidence) {
	for _, observation := range s.Observations {
		for _, vpa := range observation.VPAs() {
			c := vpa.Container(v.Container.Name)
			if c == nil || c.For(v.Resource) == nil {
				continue
			}
			r := c.For(v.Resource)
			e := Evidence{
				Cluster:    cmp.Or(observation.Cluster, p.clusters[0].Cluster),
				VPA:        vpa.Name,
				Pods:       podsOf(s, observation),
				Target:     r.Target,
				LowerBound: r.Lower,
				UpperBound: r.Upper,
			}
			if c.Checkpoint != nil {
				e.HistoryDays = new(live.Days(c.Checkpoint.History))
			}
			all = append(all, e)
		}
	}
	return all
}
