package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// specKey returns a string that is equal for two specs that VPA treats alike.
func specKey(spec *vpav1.VerticalPodAutoscalerSpec) string {
	text, _ := json.Marshal(policy.Canonical(spec)) // cannot fail on a VPA
	return string(text)
}

// afterImport returns the objects as they will be once the candidates are taken. It does not modify its input.
func afterImport(objects []*kube.Object, taken []*candidate) (left []*kube.Object) {
	replacements := map[*kube.Object]*kube.Object{} // nil for an object that is removed
	for _, c := range taken {
		for _, item := range c.items() {
			replacements[item.Object] = nil
		}
		if c.changesOptIn() {
			changed := *c.optIn.on
			changed.Annotations = maps.Clone(changed.Annotations)
			changed.Annotations[c.optIn.key] = c.profile
			replacements[c.optIn.on] = &changed
		}
	}
	for _, o := range objects {
		if changed, found := replacements[o]; !found {
			left = append(left, o)
		} else if changed != nil {
			left = append(left, changed)
		}
	}
	return left
}

// An outcome is what a render decided for a workload, and the first error about it.
type outcome struct {
	fn.Decision
	failure string
}

func vpasByTarget(result fn.Result, namespace string) map[kube.Key]outcome {
	failures := map[fn.Ref]string{}
	for _, f := range result.Findings {
		if f.Severity == fn.SeverityError {
			failures[f.Object] = cmp.Or(failures[f.Object], f.Text())
		}
	}
	outcomes := map[kube.Key]outcome{}
	for _, d := range result.Decisions {
		key := kube.KeyOf(cmp.Or(d.Workload.Namespace, namespace), d.Workload)
		outcomes[key] = outcome{Decision: d, failure: failures[d.Workload]}
	}
	return outcomes
}

// difference says how the VPA that was rendered for the workload differs from the candidate, or returns "".
func (c *candidate) difference(got outcome, namespace string) string {
	switch {
	case got.failure != "":
		return "its workload would fail to render: " + got.failure
	case got.Reason == "", got.VPA != nil && cmp.Or(got.VPA.Namespace, namespace) != c.key.Namespace:
		return "it has a namespace and its workload has none; pass that with -n, or give both the same"
	case got.VPA == nil:
		return "its workload can get no VPA: " + got.Reason
	case got.VPA.Name != c.Name:
		return fmt.Sprintf("it would be named %s by %s; remove that", got.VPA.Name, got.Settings[0].Origin)
	case specKey(&got.VPA.Spec) == specKey(c.spec):
		return ""
	}
	// The profile was made from the spec, so the cause is a setting from elsewhere. The first setting is the name.
	for _, setting := range got.Settings[1:] {
		change := fmt.Sprintf("it would get %s %s (%s); ", setting.Path, setting.Value, setting.Origin)
		switch {
		case setting.Annotation != "":
			return change + "remove that annotation"
		case setting.Narrowed:
			return change + "end that conflict in the VPA first, or keep it with onHPAConflict: ignore"
		}
	}
	return "no profile renders its spec; keep it as it is"
}
