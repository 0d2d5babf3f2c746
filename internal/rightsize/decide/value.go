package decide

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
)

// A value is one resource of one container.
type value struct {
	index     int
	pod       *Pod
	container *kube.Container
	resource  corev1.ResourceName
	// isRegular is false for an init container, which VPA does not size.
	isRegular, guaranteed bool
	from                  Size
	request, limit        Place
	need                  need
}

func valuesOf(pod *Pod, first int, o Options) (values []value) {
	sizes := SizesOf(pod.Template, pod.Ranges)
	guaranteed := isGuaranteed(pod.Template, pod.Ranges)
	for i, c := range pod.Template.AllContainers() {
		for _, name := range kube.Resources {
			v := value{
				index: first + len(values), pod: pod, container: c, resource: name,
				isRegular: i < len(pod.Template.Containers), guaranteed: guaranteed, from: sizes[len(values)],
			}
			placeOf := func(section kube.Section, own int) Place {
				if place, found := pod.Places[v.figure(section)]; found {
					return place
				}
				return Place(-2*v.index - own)
			}
			v.request, v.limit = placeOf(kube.Requests, 1), placeOf(kube.Limits, 2)
			v.need = o.needOf(v)
			values = append(values, v)
		}
	}
	for _, scaling := range pod.Scalings {
		for i, n := range scaling.over(values, o).needs() {
			values[i].need = n
		}
	}
	return values
}

// SizesOf returns what a pod gets, in the order of a Sizing's Outcomes.
func SizesOf(template *kube.Template, ranges admission.Ranges) (sizes []Size) {
	pod := admission.NewPod(template, ranges)
	for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, name := range kube.Resources {
			sizes = append(sizes, Size{ceilUnits(name, c.Size(name).Request), ceilUnits(name, c.Size(name).Limit)})
		}
	}
	return sizes
}

func isGuaranteed(template *kube.Template, ranges admission.Ranges) bool {
	return admission.NewPod(template, ranges).QoS() == corev1.PodQOSGuaranteed
}

func (v value) figure(section kube.Section) Figure {
	return Figure{v.container.Name, v.resource, section}
}

func (v value) place(section kube.Section) Place {
	if section == kube.Requests {
		return v.request
	}
	return v.limit
}

// followsLimit is true where only a limit is written: Kubernetes then requests that.
func (v value) followsLimit() bool {
	return v.container.Requests.Text(v.resource) == "" && v.container.Limits.Text(v.resource) != ""
}

// isTied is true if the request must stay equal to the limit.
func (v value) isTied() bool { return v.guaranteed || v.request == v.limit }

// decisive returns the place that decides the request.
func (v value) decisive() Place {
	if v.isTied() && v.followsLimit() {
		return v.limit
	}
	return v.request
}

func (v value) policy() profiles.ResourcePolicy { return v.pod.Policy.For(v.resource) }

func (v value) roundUp(amount int64) int64 {
	step := max(1, evidence.Units(v.resource, v.policy().Round))
	return ceilDivide(amount, step) * step
}

// movesLimit reports whether the limit may move with a new request.
func (v value) movesLimit() bool {
	return v.from.Limit > 0 && (v.isTied() || v.policy().Limit != profiles.LimitKeep)
}

// ceilings returns what the request may not pass. An amount of zero is none.
func (v value) ceilings() []Reason {
	ceilings := []Reason{{Code: LimitRange, Amount: v.largestLimit()}}
	if v.movesLimit() {
		return ceilings
	}
	most := v.from.Limit
	if limit, written := v.container.Limits.Get(v.resource); written {
		most = max(floorUnits(v.resource, admission.AmountOf(v.resource, limit)), v.from.Request)
	}
	return append(ceilings, Reason{Code: Limit, Amount: most})
}

func (v value) largestLimit() int64 {
	_, most := v.pod.Ranges.Narrowest(kube.PerContainer, v.resource)
	if most == 0 {
		return 0
	}
	return max(floorUnits(v.resource, most), v.from.Request)
}

// limitFor returns the limit that goes with a new request.
func (v value) limitFor(request int64) int64 {
	from := v.from
	follows := v.policy().Limit == profiles.LimitFollow && v.container.Limits.Text(v.resource) != ""
	switch {
	case !v.movesLimit(), request == from.Request, !v.isRegular && request < from.Request:
		return from.Limit
	case v.isTied():
		return request
	case !follows && request <= from.Limit:
		return from.Limit
	}
	limit := request
	if from.Request > 0 && from.Limit > from.Request {
		scaled := admission.Amount(from.Limit).ScaleUp(admission.Amount(request), admission.Amount(from.Request))
		limit = v.roundUp(int64(scaled))
	}
	if request < from.Request {
		return min(max(limit, v.roundUp(v.need.smallestLimit)), from.Limit)
	}
	return max(min(limit, 2*request, cmp.Or(v.largestLimit(), limit)), from.Limit)
}

const mebibyte = 1 << 20

func ceilUnits(name corev1.ResourceName, amount admission.Amount) int64 {
	if name == corev1.ResourceCPU {
		return int64(amount)
	}
	return int64(amount.ScaleUp(1, mebibyte))
}

func floorUnits(name corev1.ResourceName, amount admission.Amount) int64 {
	return ceilUnits(name, amount.RoundDown(name))
}

// percentOf rounds up. Percentages count to two decimals.
func percentOf(amount int64, percent float64) int64 {
	return int64(admission.Amount(amount).ScaleUp(admission.Amount(math.Round(percent*100)), 100*100))
}
