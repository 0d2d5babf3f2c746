package rightsize

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// A trigger is a metric of utilization, as the sources have it. A subject's are the first of its pod's Scalings.
type trigger struct {
	*subject
	scaler *kube.Object
	// index is its place among the subject's triggers, and ofScaler that among the scaler's metrics.
	index, ofScaler int
	// places has where its target could be written, the best first. place is the one that is, if it moves.
	places []decide.Place
	place  decide.Place
}

func (t *trigger) metric() kube.Metric { return t.scaler.Scaler.Metrics[t.ofScaler] }

// wanted returns the target that the sources must have. It is theirs today, unless the sizing moves the cluster's.
func (t *trigger) wanted() int64 {
	if target := t.sizing.Targets[t.index]; target.Moves() {
		return target.To
	}
	return t.metric().Percent
}

func (t *trigger) moves() bool { return t.wanted() != t.metric().Percent }

func unmovable(scaler, why string) decide.Reason {
	return decide.Reason{Code: decide.Scaled, Who: scaler, Detail: "its target would have to move too, but " + why}
}

// addScalers gives a pod those of the sources.
func (p *planner) addScalers(s *subject, pod *decide.Pod) {
	for _, runner := range append([]*kube.Workload{s.Workload.Workload}, s.Rollouts...) {
		pod.Scalers = append(pod.Scalers, runner.Scalers...)
	}
	for _, scaler := range pod.Scalers {
		for i, metric := range scaler.Scaler.Metrics {
			scaling := decide.Scaling{Scaler: scaler.ShortName(), Metric: metric}
			switch {
			case !metric.Utilization:
				continue
			case metric.Path == nil:
				scaling.Fixed = unmovable(scaling.Scaler, "its spec does not have it; write it out")
			case p.Patch != "":
				scaling.Fixed = unmovable(scaling.Scaler, "the patch takes none; use --write")
			}
			s.triggers = append(s.triggers, &trigger{subject: s, scaler: scaler, index: len(s.triggers), ofScaler: i})
			pod.Scalings = append(pod.Scalings, scaling)
		}
	}
	// A dump may lack the HPAs.
	for _, other := range p.strays[kube.KeyOf("", s.Ref)] {
		if mayMatch(other.Namespace, s.Namespace) && mayMatch(other.cluster, s.deployment.Cluster.Name) {
			pod.Scalers = append(pod.Scalers, other.Object)
			for _, metric := range other.Scaler.Metrics {
				if metric.Utilization {
					pod.Scalings = append(pod.Scalings, outside(other.Object, metric))
				}
			}
		}
	}
}

func outside(scaler *kube.Object, metric kube.Metric) decide.Scaling {
	name := scaler.ShortName()
	return decide.Scaling{Scaler: name, Metric: metric,
		Fixed: unmovable(name, "the build of the workload does not have it")}
}

func mayMatch(one, other string) bool { return one == other || one == "" || other == "" }

// A stray is a scaler of another build than its target's.
type stray struct {
	*kube.Object
	cluster string
}

func (s *Sources) noteStrays(d *fleet.Deployment, graph *kube.Graph) {
	for _, o := range graph.Objects {
		if o.Scaler != nil && !o.IsLocalConfig() && graph.Find(o, o.Scaler.Target) == nil {
			key := kube.KeyOf("", o.Scaler.Target)
			s.strays[key] = append(s.strays[key], stray{o, d.Cluster.Name})
		}
	}
}

// addLiveScalers gives a pod's Scalings the targets that run, and adds those that only a cluster has.
func addLiveScalers(pod *decide.Pod, instances []instance) {
	isLive := map[int]bool{}
	for _, t := range instances {
		if t.workload == nil {
			continue
		}
		pod.Scalers = slices.Concat(pod.Scalers, t.workload.Scalers)
		for _, scaler := range t.workload.Scalers {
			for _, metric := range scaler.Scaler.Metrics {
				if metric.Utilization {
					addLiveMetric(pod, outside(scaler, metric), isLive)
				}
			}
		}
		for i := range pod.Scalings {
			holdIfResized(&pod.Scalings[i], t.workload, pod.Template)
		}
	}
}

func addLiveMetric(pod *decide.Pod, running decide.Scaling, isLive map[int]bool) {
	i := slices.IndexFunc(pod.Scalings, func(s decide.Scaling) bool {
		return s.Resource == running.Resource && s.Container == running.Container
	})
	switch {
	case i < 0:
		i, pod.Scalings = len(pod.Scalings), append(pod.Scalings, running)
	case isLive[i] && pod.Scalings[i].Percent != running.Percent:
		pod.Scalings[i].Hold = decide.Reason{Code: decide.Scaled, Who: running.Scaler,
			Detail: fmt.Sprintf("runs with both %d%% and %d%%", pod.Scalings[i].Percent, running.Percent)}
	default:
		pod.Scalings[i].Percent = running.Percent
	}
	isLive[i] = true
}

// holdIfResized holds a Scaling whose requests a VPA sets, so that the template's say nothing of its point.
func holdIfResized(s *decide.Scaling, w *live.Workload, template *kube.Template) {
	for _, c := range template.Containers {
		if v := w.Resizer(c.Name, s.Resource); v != nil && s.Covers(c.Name, s.Resource) && !s.Hold.IsSet() {
			s.Hold = decide.Reason{Code: decide.Scaled, Who: s.Scaler, Detail: "VPA " + v.Name + " changes it too"}
		}
	}
}
