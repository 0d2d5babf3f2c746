package kube

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A podIndex finds workloads by the labels of their pods. It is safe for concurrent use.
type podIndex struct {
	byLabel map[podLabel][]*Workload

	mutex        sync.Mutex
	withoutLabel map[podLabel][]*Workload
}

// A podLabel is a key of a podIndex.
// With no value it stands for any value, and with no key for all workloads of a namespace.
type podLabel struct {
	namespace, key, value string
	hasValue              bool
}

func (g *Graph) indexPods() *podIndex {
	byLabel := make(map[podLabel][]*Workload, len(g.Workloads))
	for _, w := range g.Workloads {
		if w.Template == nil {
			continue
		}
		namespace := g.Namespace(w.Object)
		add := func(label podLabel) { byLabel[label] = append(byLabel[label], w) }
		add(podLabel{namespace: namespace})
		for key, value := range w.Template.Labels {
			add(podLabel{namespace: namespace, key: key})
			add(podLabel{namespace, key, value, true})
		}
	}
	return &podIndex{byLabel: byLabel, withoutLabel: map[podLabel][]*Workload{}}
}

// fewestCandidates returns groups of workloads that hold every match of a selector. It uses the requirement
// that the fewest workloads meet, so that matching a selector for each workload is not quadratic.
func (x *podIndex) fewestCandidates(namespace string, selector labels.Selector) [][]*Workload {
	best := [][]*Workload{x.byLabel[podLabel{namespace: namespace}]}
	fewest := len(best[0])
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		var groups [][]*Workload
		switch requirement.Operator() {
		case selection.Equals, selection.In:
			for _, value := range requirement.Values().List() {
				groups = append(groups, x.byLabel[podLabel{namespace, requirement.Key(), value, true}])
			}
		case selection.Exists:
			groups = append(groups, x.byLabel[podLabel{namespace: namespace, key: requirement.Key()}])
		case selection.DoesNotExist:
			groups = append(groups, x.candidatesWithout(podLabel{namespace: namespace, key: requirement.Key()}))
		default: // NotIn
			var rests [][]*Workload
			for _, value := range requirement.Values().List() {
				rests = append(rests, x.candidatesWithout(podLabel{namespace, requirement.Key(), value, true}))
			}
			groups = append(groups, slices.MinFunc(rests, func(a, b []*Workload) int { return len(a) - len(b) }))
		}
		count := 0
		for _, group := range groups {
			count += len(group)
		}
		if count < fewest {
			best, fewest = groups, count
		}
	}
	return best
}

// candidatesWithout returns a superset of the workloads that lack a label. It filters, and caches the result,
// only for a common label: a rare one would remove little, and few labels are common, so the cache stays small.
func (x *podIndex) candidatesWithout(label podLabel) []*Workload {
	const common = 16 // on at least one workload in so many
	all := x.byLabel[podLabel{namespace: label.namespace}]
	if len(x.byLabel[label])*common < len(all) {
		return all
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if _, known := x.withoutLabel[label]; !known {
		x.withoutLabel[label] = slices.DeleteFunc(slices.Clone(all), func(w *Workload) bool {
			value, has := w.Template.Labels[label.key]
			return has && (!label.hasValue || value == label.value)
		})
	}
	return x.withoutLabel[label]
}
