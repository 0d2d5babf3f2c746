package decide

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
)

// DiffersFromLive reports whether a cluster is known to run the container with another size than the sources give it.
func (v *Value) DiffersFromLive() bool {
	return slices.ContainsFunc(v.Workload.Observations, func(s Observation) bool {
		size, known := v.liveSize(s)
		return known && size != v.From
	})
}

// liveContainer returns nil if the workload, or its template, was not read.
func (v *Value) liveContainer(s Observation) *kube.Container {
	if s.Live == nil {
		return nil
	}
	return s.Live.Template.Container(v.Container.Name)
}

func (v *Value) liveSize(s Observation) (_ Size, known bool) {
	c := v.liveContainer(s)
	if c == nil {
		return Size{}, false
	}
	pod := admission.NewPod(&kube.Template{Containers: []kube.Container{*c}}, v.Workload.Ranges)
	size := pod.Containers[0].Size(v.Resource)
	return Size{ceilUnits(v.Resource, size.Request), ceilUnits(v.Resource, size.Limit)}, true
}

// hiddenLimit refuses a request that conflicts with a live limit which the sources do not show.
// That happens when they are only a part of what is deployed, such as a base or a patch.
func (v *Value) hiddenLimit(request int64) (refusal string) {
	for _, s := range v.Workload.Observations {
		c := v.liveContainer(s)
		if c == nil || v.Container.Limits.Text(v.Resource) != "" {
			continue
		}
		limit := admission.Read(v.Resource, c.Limits)
		if limit > 0 && (floorUnits(v.Resource, limit) < request || s.isGuaranteed()) {
			return fmt.Sprintf("the live workload has a limit of %s that these sources do not show; "+
				"name the overlay that sets it, or deploy them first", v.text(ceilUnits(v.Resource, limit)))
		}
	}
	return ""
}

// ExceededLiveLimit returns a live limit that the new request exceeds while the sources' limit stays unchanged, or "".
func (v *Value) ExceededLiveLimit() string {
	for _, s := range v.Workload.Observations {
		if size, _ := v.liveSize(s); size.Limit > 0 && size.Limit < v.To().Request && v.Limit.To == 0 {
			return v.text(size.Limit)
		}
	}
	return ""
}

func (s Observation) isGuaranteed() bool {
	return s.Live != nil && s.Live.Template != nil && hasEqualLimits(s.Live.Template)
}
