package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A trouble is something that went wrong with a pod.
type trouble struct {
	evidence.Health
	pod *kube.Object
	// container is set for an OOM kill. at is zero if the pod does not say, or if the trouble lasts.
	container string
	at        time.Time
}

// crashWindow is how long a crash counts.
const crashWindow = 24 * time.Hour

func readTroubles(pod *kube.Object, root *yaml.Node) (all []trouble) {
	status := yaml.Get(root, "status")
	if yaml.Text(status, "reason") == "Evicted" &&
		strings.Contains(strings.ToLower(yaml.Text(status, "message")), "memory") {
		all = append(all, trouble{Health: evidence.Health{Evicted: true}, pod: pod, at: latestTime(root)})
	}
	for _, c := range slices.Concat(yaml.Elements(status, "containerStatuses"),
		yaml.Elements(status, "initContainerStatuses")) {
		if yaml.Text(c, "state", "waiting", "reason") == "CrashLoopBackOff" {
			all = append(all, trouble{Health: evidence.Health{Crashing: true}, pod: pod})
		}
		for _, state := range []string{"state", "lastState"} {
			ended := yaml.Get(c, state, "terminated")
			switch at := readTime(ended, "finishedAt"); {
			case yaml.Text(ended, "reason") == "OOMKilled":
				all = append(all,
					trouble{evidence.Health{OOMKilled: true, KilledAt: at}, pod, yaml.Text(c, "name"), at})
			case yaml.Text(ended, "reason") == "Error" && state == "lastState":
				all = append(all, trouble{Health: evidence.Health{Crashing: true}, pod: pod, at: at})
			}
		}
	}
	return all
}

// healthOf sums up the recent troubles of a workload's pods, for one container.
func (r *Reading) healthOf(graph *kube.Graph, w *kube.Workload, container string) (h evidence.Health) {
	for _, t := range r.troubles[w.Namespace] {
		window := evidence.Recent
		if t.Crashing {
			window = crashWindow
		}
		if (t.at.IsZero() || r.At.Sub(t.at) < window) && cmp.Or(t.container, container) == container &&
			ownsPod(graph, w, t.pod) {
			h = h.Plus(t.Health)
		}
	}
	return h
}

// ownsPod matches a pod with the workload's selector. An operator's resource has no selector in its spec,
// so it is matched by name: operators name their pods, and the pods' owners, after the resource.
func ownsPod(graph *kube.Graph, w *kube.Workload, pod *kube.Object) bool {
	if written := w.Selector(); written != nil {
		selector, err := metav1.LabelSelectorAsSelector(written)
		return err == nil && selector.Matches(labels.Set(pod.Labels))
	}
	names := []string{pod.Name}
	if pod.Controller != nil {
		names = append(names, pod.Controller.Name)
		if owner := graph.Find(pod, *pod.Controller); owner != nil {
			names = append(names, cmp.Or(owner.Controller, &owner.Ref).Name)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains("-"+name+"-", "-"+w.Name+"-")
	})
}
