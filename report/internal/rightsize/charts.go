package rightsize

import (
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
	"github.com/vpagen/vpagen/report/internal/rightsize/probe"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// byRelease groups the subjects that charts make, in their order.
func byRelease(subjects []*subject) (groups [][]*subject) {
	index := map[*source.Release]int{}
	for _, s := range subjects {
		release := s.source.Release
		if release == nil {
			continue
		}
		if _, known := index[release]; !known {
			index[release] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[release]] = append(groups[index[release]], s)
	}
	return groups
}

// probe finds the values behind the sizes of some subjects. A patch needs none.
func (p *planner) probe(subjects []*subject) {
	if p.Patch != "" {
		return
	}
	groups := byRelease(subjects)
	results := make([]*probe.Result, len(groups))
	source.WithRun(p.set.Context, func(run *source.Run) {
		parallel.Compute(len(groups), func(i int) {
			results[i] = probe.Release(run, groups[i][0].source.Release, p.wantedFields(groups[i]))
		})
	})
	for i, group := range groups {
		p.locator.Probes[group[0].source.Release] = results[i]
		for _, s := range group {
			for _, v := range s.Values {
				if v.Heap.Bytes > 0 && results[i].IsDerived(v.Heap) {
					v.Heap = kube.Heap{}
				}
			}
		}
	}
}

// wantedFields returns the requests that are to change.
func (p *planner) wantedFields(subjects []*subject) (fields []probe.Field) {
	for _, s := range subjects {
		for _, v := range s.Values {
			if p.mayChange(s, v) {
				fields = append(fields, s.figure(v, kube.Requests).Field())
			}
		}
	}
	return fields
}

// sizesOf returns the fields of a release that are its subjects' requests and limits.
func sizesOf(subjects []*subject) map[probe.Field]bool {
	fields := map[probe.Field]bool{}
	for _, s := range subjects {
		for _, v := range s.Values {
			for _, section := range kube.Sections {
				fields[s.figure(v, section).Field()] = true
			}
		}
	}
	return fields
}

// noteOtherUsers keeps a chart's value from being cut if it also sizes an object that is no subject,
// such as a hook with a generated name.
func (p *planner) noteOtherUsers() {
	for _, group := range byRelease(p.subjects) {
		result := p.locator.Probes[group[0].source.Release]
		if result == nil {
			continue
		}
		others := locate.OtherUsers(result, sizesOf(group))
		for _, s := range group {
			for _, v := range s.Values {
				for _, place := range []*decide.Place{v.Request, v.Limit} {
					if names := others[place.Key]; len(names) > 0 && place.Others == "" {
						place.Others = place.Key + " also sizes " + sources.JoinNames(names) +
							", with no evidence in view; " + locate.FixAfterChart(s.source)
					}
				}
			}
		}
	}
}
