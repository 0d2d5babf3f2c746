package live

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/yaml"
)

// VPA is a VerticalPodAutoscaler, linked to what it concerns.
type VPA struct {
	*kube.Object
	// Target has the VPA's namespace.
	Target finding.Ref
	Mode   string
	// Workload is nil if the target is missing or could not be read.
	Workload *Workload
	// Scalers has the HPAs and ScaledObjects of the target.
	Scalers []*kube.Object
	// Containers has those with a recommendation for at least one resource.
	Containers []evidence.Usage
	Problems   []Problem
	// Rivals has the other VPAs on its target, managed or not.
	Rivals []*VPA
	// Acts is false if it changes no pod.
	Acts bool
	// Bounded is true if any container has a minAllowed or a maxAllowed.
	Bounded bool

	// typed has its name, target, resource policy and conditions alone.
	typed       vpav1.VerticalPodAutoscaler
	recommended []recommendation
	invalid     finding.List
}

// A recommendation is one container's, as it is written. VPA's own type takes ten times the memory.
type recommendation struct {
	container                      string
	target, uncapped, lower, upper kube.Amounts
}

// withRecommendation returns all of the VPA that evidence is read from.
func (v *VPA) withRecommendation() *vpav1.VerticalPodAutoscaler {
	list := func(amounts kube.Amounts) corev1.ResourceList {
		parsed := corev1.ResourceList{}
		for _, name := range kube.Resources {
			if amount, isSet := amounts.Get(name); isSet {
				parsed[name] = amount
			}
		}
		return parsed
	}
	whole, all := v.typed, &vpav1.RecommendedPodResources{}
	for _, r := range v.recommended {
		all.ContainerRecommendations = append(all.ContainerRecommendations, vpav1.RecommendedContainerResources{
			ContainerName: r.container, Target: list(r.target), UncappedTarget: list(r.uncapped),
			LowerBound: list(r.lower), UpperBound: list(r.upper),
		})
	}
	whole.Status.Recommendation = all
	return &whole
}

// Container returns the container with a name, or nil if it has no recommendation.
func (v *VPA) Container(name string) *evidence.Usage {
	if i := slices.IndexFunc(v.Containers, func(c evidence.Usage) bool { return c.Container == name }); i >= 0 {
		return &v.Containers[i]
	}
	return nil
}

// Controls reports whether the VPA's policy covers a resource of a container.
func (v *VPA) Controls(container string, name corev1.ResourceName) bool {
	return policy.Controls(policy.For(&v.typed.Spec, container), name)
}

// condition returns the message of one that is true.
func (v *VPA) condition(kind vpav1.VerticalPodAutoscalerConditionType) (message string, holds bool) {
	for _, c := range v.typed.Status.Conditions {
		if c.Type == kind && c.Status == corev1.ConditionTrue {
			return c.Message, true
		}
	}
	return "", false
}

func readVPA(o *kube.Object, root *yaml.Node) *VPA {
	v := &VPA{Object: o, Mode: cmp.Or(o.VPA.Mode, string(vpav1.UpdateModeRecreate))}
	spec, status := &v.typed.Spec, &v.typed.Status
	v.typed.Name, spec.TargetRef = o.Name, &autoscalingv1.CrossVersionObjectReference{Kind: o.VPA.Target.Kind}
	spec.ResourcePolicy = &vpav1.PodResourcePolicy{}
	v.Acts = v.Mode != string(vpav1.UpdateModeOff) || yaml.Get(root, "spec", "startupBoost") != nil
	for _, n := range yaml.Elements(root, "spec", "resourcePolicy", "containerPolicies") {
		spec.ResourcePolicy.ContainerPolicies = append(spec.ResourcePolicy.ContainerPolicies, readPolicy(n))
		v.Acts = v.Acts || yaml.Get(n, "startupBoost") != nil
		v.Bounded = v.Bounded || yaml.Get(n, "minAllowed") != nil || yaml.Get(n, "maxAllowed") != nil
	}
	for _, n := range yaml.Elements(root, "status", "conditions") {
		status.Conditions = append(status.Conditions, vpav1.VerticalPodAutoscalerCondition{
			Type:    vpav1.VerticalPodAutoscalerConditionType(yaml.Text(n, "type")),
			Status:  corev1.ConditionStatus(yaml.Text(n, "status")),
			Message: cmp.Or(yaml.Text(n, "message"), yaml.Text(n, "reason")),
		})
	}
	for _, n := range yaml.Elements(root, "status", "recommendation", "containerRecommendations") {
		name := yaml.Text(n, "containerName")
		read := func(field string) kube.Amounts {
			if _, err := readAmounts(yaml.Get(n, field)); err != nil {
				v.invalid = append(v.invalid, v.Errorf(v.Position, "%s of container %q: %v", field, name, err))
			}
			return kube.Amounts{CPU: yaml.Text(n, field, "cpu"), Memory: yaml.Text(n, field, "memory")}
		}
		v.recommended = append(v.recommended,
			recommendation{name, read("target"), read("uncappedTarget"), read("lowerBound"), read("upperBound")})
	}
	return v
}

func readPolicy(n *yaml.Node) vpav1.ContainerResourcePolicy {
	p := vpav1.ContainerResourcePolicy{
		ContainerName:    yaml.Text(n, "containerName"),
		Mode:             new(vpav1.ContainerScalingMode(yaml.Text(n, "mode"))),
		ControlledValues: new(vpav1.ContainerControlledValues(yaml.Text(n, "controlledValues"))),
	}
	if list := yaml.Get(n, "controlledResources"); !yaml.IsNull(list) {
		p.ControlledResources = &[]corev1.ResourceName{}
		for _, name := range yaml.Elements(list) {
			*p.ControlledResources = append(*p.ControlledResources, corev1.ResourceName(name.Value))
		}
	}
	// A bound that is too large to parse caps nothing.
	p.MinAllowed, _ = readAmounts(yaml.Get(n, "minAllowed"))
	p.MaxAllowed, _ = readAmounts(yaml.Get(n, "maxAllowed"))
	return p
}

// readAmounts returns cpu and memory, without one that is malformed.
func readAmounts(n *yaml.Node) (amounts corev1.ResourceList, problem error) {
	amounts = corev1.ResourceList{}
	for _, name := range kube.Resources {
		text := yaml.Text(n, string(name))
		if amount, err := quantity.Parse(text); err == nil {
			amounts[name] = amount
		} else if text != "" {
			problem = fmt.Errorf("%s: %w", name, err)
		}
	}
	return amounts, problem
}
