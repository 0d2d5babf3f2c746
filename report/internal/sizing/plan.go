package sizing

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
)

// A plan is what rightsize would make of a workload, if its live template were its source.
// It is empty if the template is unknown.
type plan struct {
	values []*decide.Value
	after  *kube.Template
}

func limitRangesByNamespace(state *live.State) map[string]admission.Ranges {
	ranges := map[string]admission.Ranges{}
	for _, o := range state.Graph.Objects {
		if o.LimitRange != nil {
			ranges[o.Namespace] = append(ranges[o.Namespace], o)
		}
	}
	return ranges
}

func planFor(v *live.VPA, config *profiles.Config, ranges admission.Ranges) plan {
	if v.Workload == nil || v.Workload.Template == nil {
		return plan{}
	}
	w := &decide.Workload{
		Name:         v.Target.String(),
		Template:     v.Workload.Template,
		Policy:       config.Rightsize,
		Ranges:       ranges,
		Observations: []decide.Observation{{VPA: v, Live: v.Workload}},
		Frozen:       decide.OptOut(v.Workload.Object),
	}
	w.Prepare()
	for _, value := range w.Values {
		value.Heap = v.Workload.Heap(value.Container.Name)
	}
	decide.Options{Threshold: decide.DefaultThreshold}.Settle([]*decide.Workload{w}, nil)
	return plan{w.Values, w.Resized()}
}

// value returns nil for a container that the template lacks, such as an injected sidecar.
func (p plan) value(container string, name corev1.ResourceName) *decide.Value {
	for _, v := range p.values {
		if v.Container.Name == container && v.Resource == name && v.IsRegular() {
			return v
		}
	}
	return nil
}

func describe(v *decide.Value) string {
	if v.Changes() {
		return "set to " + live.Text(v.Resource, v.To().Request) + ": " + v.Why
	}
	return "left: " + v.Why
}

// resourcesYAML returns a container's resources, to be pasted. If its template is unknown, it requests the targets.
func (p plan) resourcesYAML(container live.Container) string {
	sized := p.after.Container(container.Name)
	if sized == nil {
		sized = &kube.Container{}
		for _, name := range kube.Resources {
			if r := container.For(name); r != nil {
				sized.Requests.Set(name, live.Text(name, r.Target))
			}
		}
	}
	var body strings.Builder
	for _, section := range kube.Sections {
		var entries []string
		for _, name := range kube.Resources {
			if _, isSet := sized.In(section).Get(name); isSet {
				entries = append(entries, "    "+string(name)+": "+sized.In(section).Text(name)+"\n")
			}
		}
		if len(entries) > 0 {
			body.WriteString("  " + string(section) + ":\n" + strings.Join(entries, ""))
		}
	}
	if body.Len() == 0 {
		return "resources: {}\n"
	}
	return "resources:\n" + body.String()
}
