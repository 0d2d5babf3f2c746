package kube

import (
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/vpagen/vpagen/internal/yaml"
)

func readSelector(kind schema.GroupKind, n *yaml.Node) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: stringMap(yaml.Get(n, "matchLabels"))}
	expressions := yaml.Get(n, "matchExpressions")
	if kind == ReplicationControllerKind {
		selector.MatchLabels = stringMap(n)
	} else if expressions != nil && yaml.Decode(expressions, &selector.MatchExpressions) != nil {
		return nil
	}
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil
	}
	return selector
}

// Selector returns the selector by which VPA finds a workload's pods.
// It is nil if there is none, or only the cluster knows it.
func (w *Workload) Selector() *metav1.LabelSelector {
	switch kind := w.GroupKind(); {
	case kind == CronJobKind, kind == ReplicationControllerKind && w.Pods.selector == nil:
		if w.Template == nil || len(w.Template.Labels) == 0 {
			return nil
		}
		return &metav1.LabelSelector{MatchLabels: w.Template.Labels}
	case w.Pods.selector == nil && w.TemplateSource != nil:
		return w.TemplateSource.Pods.selector
	}
	return w.Pods.selector
}

// HasNoSelector reports whether the workload is a CronJob whose pods VPA cannot find.
func (w *Workload) HasNoSelector() bool {
	return w.GroupKind() == CronJobKind && w.Template != nil && w.Selector() == nil
}

// A podLabel is a key of the index of workloads by the labels of their pods.
// With no value it stands for any value, and with no key for all workloads of a namespace.
type podLabel struct {
	namespace, key, value string
	hasValue              bool
}

// Selected yields the workloads whose pods a selector in a namespace matches. It is not safe for concurrent use.
func (g *Graph) Selected(namespace string, written *metav1.LabelSelector) iter.Seq[*Workload] {
	return func(yield func(*Workload) bool) {
		selector, err := metav1.LabelSelectorAsSelector(written)
		if written == nil || err != nil {
			return
		}
		for _, group := range g.fewestCandidates(namespace, selector) {
			for _, w := range group {
				if selector.Matches(labels.Set(w.Template.Labels)) && !yield(w) {
					return
				}
			}
		}
	}
}

// SelectsByUniqueLabel reports whether a workload's selector requires a label that only its own pods have,
// and so matches no other's. It is cheaper than Selected, which validates the selector by regular expressions.
// It is not safe for concurrent use.
func (g *Graph) SelectsByUniqueLabel(w *Workload) bool {
	selector := w.Selector()
	if selector == nil {
		return false
	}
	g.indexPodLabels()
	for key, value := range selector.MatchLabels {
		holders := g.byPodLabel[podLabel{g.Namespace(w.Object), key, value, true}]
		if len(holders) == 1 && holders[0] == w {
			return true
		}
	}
	return false
}

// fewestCandidates returns groups of workloads that hold every match of a selector. It uses the requirement
// that the fewest workloads meet, so that matching a selector for each workload is not quadratic.
func (g *Graph) fewestCandidates(namespace string, selector labels.Selector) [][]*Workload {
	g.indexPodLabels()
	best := [][]*Workload{g.byPodLabel[podLabel{namespace: namespace}]}
	fewest := len(best[0])
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		var groups [][]*Workload
		switch requirement.Operator() {
		case selection.Equals, selection.In:
			for _, value := range requirement.Values().List() {
				groups = append(groups, g.byPodLabel[podLabel{namespace, requirement.Key(), value, true}])
			}
		case selection.Exists:
			groups = append(groups, g.byPodLabel[podLabel{namespace: namespace, key: requirement.Key()}])
		case selection.DoesNotExist:
			groups = append(groups, g.candidatesWithout(podLabel{namespace: namespace, key: requirement.Key()}))
		default: // NotIn
			var rests [][]*Workload
			for _, value := range requirement.Values().List() {
				rests = append(rests, g.candidatesWithout(podLabel{namespace, requirement.Key(), value, true}))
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
func (g *Graph) candidatesWithout(label podLabel) []*Workload {
	const common = 16 // on at least one workload in so many
	all := g.byPodLabel[podLabel{namespace: label.namespace}]
	if len(g.byPodLabel[label])*common < len(all) {
		return all
	}
	if _, known := g.withoutPodLabel[label]; !known {
		g.withoutPodLabel[label] = slices.DeleteFunc(slices.Clone(all), func(w *Workload) bool {
			value, has := w.Template.Labels[label.key]
			return has && (!label.hasValue || value == label.value)
		})
	}
	return g.withoutPodLabel[label]
}

// indexPodLabels runs on first use, since many inputs have no selector to match.
func (g *Graph) indexPodLabels() {
	if g.byPodLabel != nil {
		return
	}
	g.byPodLabel = make(map[podLabel][]*Workload, len(g.Workloads))
	g.withoutPodLabel = map[podLabel][]*Workload{}
	for _, w := range g.Workloads {
		if w.Template == nil {
			continue
		}
		namespace := g.Namespace(w.Object)
		add := func(label podLabel) { g.byPodLabel[label] = append(g.byPodLabel[label], w) }
		add(podLabel{namespace: namespace})
		for key, value := range w.Template.Labels {
			add(podLabel{namespace: namespace, key: key})
			add(podLabel{namespace, key, value, true})
		}
	}
}
