package rightsize

import (
	"context"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// settle is the one loop. It ends, because each round but the last holds a place, regroups one, lowers a ceiling, or
// fixes a target.
func (p *planner) settle(builds *builds, sharing *sharing) error {
	pods := make([]decide.Pod, len(p.subjects))
	instances, inSources := make([][]instance, len(pods)), make([][]*kube.Object, len(pods))
	for i, s := range p.subjects {
		pods[i], instances[i], inSources[i] = s.pod, s.instances, p.rulesInSources(s)
	}
	quotas, retargeting := p.rules.quotas(instances, inSources), newRetargeting(builds)
	for p.Context.Err() == nil {
		sharing.holdForOtherApps()
		sizings, found := decide.Decide(pods, quotas, p.known, p.Options.Options)
		if p.known.Add(found) {
			continue
		}
		amounts := map[decide.Place]string{}
		for i, s := range p.subjects {
			s.sizing = sizings[i]
			for f, amount := range s.sizing.Written {
				amounts[s.pod.Places[f]] = evidence.Text(f.Resource, amount)
			}
		}
		if isWhole, err := retargeting.add(amounts); err != nil {
			return err
		} else if !isWhole {
			continue
		}
		set, isWhole, err := p.draft(amounts)
		if !isWhole {
			continue
		}
		p.plan.Drafts = set
		if err != nil || len(set.Drafts) == 0 {
			return err
		}
		if found, err = builds.verify(amounts); err != nil || !sharing.regroup(found) && !p.known.Add(found) {
			return err
		}
	}
	return context.Cause(p.Context)
}

// draft writes amounts at their places, and holds those in a file that cannot take them.
func (p *planner) draft(amounts map[decide.Place]string) (_ change.Set, isWhole bool, _ error) {
	if p.patch != nil {
		set, err := p.draftPatch(amounts)
		return set, true, err
	}
	var writes []locate.Write
	for _, number := range slices.Sorted(maps.Keys(amounts)) {
		writes = append(writes, locate.Write{Location: p.places[number].Location, Value: amounts[number]})
	}
	set, failures := p.locator.Draft(writes)
	for number := range amounts {
		if err := failures[p.files.Canonical(p.places[number].File)]; err != nil {
			p.hold(number, decide.Reason{Code: decide.Unwritable, Detail: err.Error(), Fix: locate.FixByHand})
		}
	}
	return set, len(failures) == 0, nil
}
