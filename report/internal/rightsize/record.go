package rightsize

import (
	"cmp"
	"slices"
	"time"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
)

// record words what was settled.
func (p *planner) record() {
	plan := p.plan
	recorded := map[*live.VPA]bool{}
	for _, s := range p.subjects {
		// A named file, and the kustomization that builds it, are one workload.
		if !s.Bystander || len(s.Sightings) == 0 || !recorded[s.Sightings[0].VPA] {
			p.recordSubject(s)
		}
		for _, sighting := range s.Sightings {
			recorded[sighting.VPA] = sighting.VPA != nil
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
	for _, draft := range plan.Drafts {
		plan.Files = append(plan.Files, draft.Path)
		if p.Patch == "" && !p.set.IsWithin(draft.Path) && !p.isMeantToChange(draft.Path) {
			plan.warn(finding.Finding{Position: finding.Position{File: draft.Path},
				Message: "this file is outside the paths given, and whatever else is built on it changes too", Fix: "to change one overlay alone, use --patch"})
		}
	}
	for _, warning := range slices.Compact(plan.warnings.Sorted()) {
		plan.Warnings = append(plan.Warnings, warning.String())
	}
}

// isMeantToChange reports whether a file is one that a deployer among the paths deploys, or that --values names.
func (p *planner) isMeantToChange(file string) bool {
	if p.deployed == nil {
		p.deployed = map[string]bool{}
		for c := range p.changes(p.subjects...) {
			if w := c.subject.source; !c.subject.Bystander && (len(w.Deployers()) > 0 || w.Release != nil && w.Origin.Step.Parent == nil) {
				p.deployed[p.files.Canonical(c.File)] = true
			}
		}
	}
	return p.deployed[p.files.Canonical(file)]
}

func (p *planner) recordSubject(s *subject) {
	w := s.source
	base := Outcome{Namespace: w.Namespace, Kind: w.Kind, Workload: w.Name, Root: w.Label(), position: w.Position}
	// A source with no namespace may have matched in any, and the reader has to see whose figures these are.
	if len(s.Sightings) > 0 {
		base.Namespace = namespaceOf(s.Sightings[0])
	}
	changes, seen := slices.ContainsFunc(s.Values, (*decide.Value).Changes), len(s.Sightings) > 0
	if !seen && s.Unseen == noVPA && !w.IsOperated() {
		p.plan.WithoutVPA++
	}
	switch base.Reason = s.obstacle(); {
	case !changes && (s.Bystander || !seen && s.Unseen == noVPA):
		return
	case !changes && base.Reason != "":
		p.plan.add(&p.plan.Skipped, base)
		return
	}
	for _, v := range s.Values {
		outcome := base
		outcome.Container, outcome.Resource, outcome.Reason = v.Container.Name, string(v.Resource), v.Why
		switch isAsked := v.IsRegular() && seen && !s.Bystander && (p.Resource == "" || p.Resource == outcome.Resource); {
		case v.Changes():
			p.describeChange(s, v, &outcome)
			p.plan.add(&p.plan.Changes, outcome)
		case isAsked:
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

// obstacle says why nothing of a subject is sized, or returns "".
func (s *subject) obstacle() string {
	switch {
	case len(s.Sightings) == 0:
		return s.Unseen
	case !slices.ContainsFunc(s.Sightings, func(in decide.Sighting) bool { return in.Fault() == "" }):
		return s.Sightings[0].Fault()
	}
	return s.Obstacle()
}

func (p *planner) describeChange(s *subject, v *decide.Value, outcome *Outcome) {
	p.describeSteps(v, v.To(), outcome)
	outcome.Evidence = p.evidenceOf(s, v)
	for _, sighting := range s.Sightings {
		if v.IsRegular() {
			outcome.MonthlyCost += live.MonthlyCost(p.set.Config().Prices, v.Resource, podsOf(s, sighting)*(v.To().Request-v.From.Request))
		}
	}
	outcome.MonthlyCost = live.Cents(outcome.MonthlyCost)
	subject := v.Container.Name + " " + string(v.Resource)
	if limit := v.PassedLimit(); limit != "" {
		p.warnAt(s, "the new request for "+subject+" is above the live limit of "+limit, "if an overlay sets that limit, name the overlay instead")
	}
	if v.Doubt != "" {
		p.warnAt(s, v.Doubt+" hides the range of "+subject+", and so how much history is behind the cut", "check that the VPA has run for a day or more")
	}
	if others := v.Request.Others; others != "" {
		p.warnAt(s, "others get its raise too: "+others, "")
	}
	isUnknown := func(e Evidence) bool { return e.HistoryDays == nil }
	if v.To().Request < v.From.Request && s.Policy.MinHistory > 24*time.Hour && slices.ContainsFunc(outcome.Evidence, isUnknown) {
		p.plan.warn(finding.Finding{Message: "without VPA's checkpoints, some cuts go by the range, and not by minHistory",
			Fix: "add vpacheckpoint to the dump, or the right to list them to the role"})
	}
}

func (p *planner) describeSteps(v *decide.Value, to decide.Size, outcome *Outcome) {
	step := func(place *decide.Place, from, to int64) *Step {
		s := &Step{From: from, To: to, ValuesPath: place.Key}
		if at := p.locations[place]; at != nil && place.To > 0 {
			s.File = at.File
			if p.Patch == "" {
				s.Line, _ = p.files.Check(at.Address) // it has passed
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
	for _, sighting := range s.Sightings {
		for _, vpa := range sighting.VPAs() {
			c := vpa.Container(v.Container.Name)
			if c == nil || c.For(v.Resource) == nil {
				continue
			}
			r := c.For(v.Resource)
			e := Evidence{
				Cluster: cmp.Or(sighting.Cluster, p.clusters[0].Cluster), VPA: vpa.Name, Pods: podsOf(s, sighting),
				Target: r.Target, LowerBound: r.Lower, UpperBound: r.Upper,
			}
			if c.Checkpoint != nil {
				e.HistoryDays = new(live.Days(c.Checkpoint.History))
			}
			all = append(all, e)
		}
	}
	return all
}
