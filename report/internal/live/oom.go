package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

// recentWindow is how long an OOM kill, or a last sample, counts: as long as VPA remembers a peak of memory.
const recentWindow = 8 * 24 * time.Hour

// Kill is the last time that a container ran out of memory.
type Kill struct {
	// At is zero if the pod does not say.
	At time.Time

	pod       *kube.Object
	container string
}

type killKey struct{ namespace, container string }

func readKills(pod *kube.Object, root *yaml.Node) (kills []Kill) {
	for _, status := range yaml.Elements(root, "status", "containerStatuses") {
		for _, state := range []string{"state", "lastState"} {
			if ended := yaml.Get(status, state, "terminated"); yaml.Text(ended, "reason") == "OOMKilled" {
				kills = append(kills, Kill{readTime(ended, "finishedAt"), pod, yaml.Text(status, "name")})
			}
		}
	}
	return kills
}

// lastKill returns the latest recent OOM kill of a container among the pods of a workload, or nil.
func (r *Reading) lastKill(graph *kube.Graph, w *kube.Workload, container string) (last *Kill) {
	for _, kill := range r.kills[killKey{w.Namespace, container}] {
		isRecent := kill.At.IsZero() || r.At.Sub(kill.At) < recentWindow
		if isRecent && (last == nil || kill.At.After(last.At)) && ownsPod(graph, w, kill.pod) {
			last = &kill
		}
	}
	return last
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
