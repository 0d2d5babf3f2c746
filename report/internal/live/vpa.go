package live

import (
	"cmp"
	"iter"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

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
	// Containers has a recommendation for at least one resource of each.
	Containers []Container
	Problems   []Problem
	// Rivals has the other VPAs on its target, managed or not.
	Rivals []*VPA
	// Acts is false if it changes no pod.
	Acts bool
	// Bounded is true if any container has a minAllowed or a maxAllowed.
	Bounded bool

	// spec has the resource policy alone.
	spec vpav1.VerticalPodAutoscalerSpec
	// conditions has the message of each one that is true.
	conditions map[vpav1.VerticalPodAutoscalerConditionType]string
	invalid    finding.List
}

// Container holds a container's recommendations. Each is nil if there is none.
type Container struct {
	Name        string
	cpu, memory *Recommendation
	// Checkpoint is nil if none was read.
	Checkpoint *Checkpoint
	// Killed is nil unless a pod that was read shows a recent OOM kill.
	Killed *Kill
}

// For returns the recommendation for cpu or memory, or nil.
func (c Container) For(name corev1.ResourceName) *Recommendation {
	if name == corev1.ResourceCPU {
		return c.cpu
	}
	return c.memory
}

// all yields the container's recommendations.
func (c *Container) all() iter.Seq2[corev1.ResourceName, *Recommendation] {
	return func(yield func(corev1.ResourceName, *Recommendation) bool) {
		for _, name := range kube.Resources {
			if r := c.For(name); r != nil && !yield(name, r) {
				return
			}
		}
	}
}

// Recommendation is for one resource of one container, in Units.
type Recommendation struct {
	Target, Lower, Upper int64
	// Uncapped is what Target would be without bounds.
	Uncapped int64
	// Capped is the bound that moved Target, if any.
	Capped Bound
	// AtFloor is true if Uncapped is only the least that the recommender gives.
	// Unfloored is then the target by the checkpoint alone, or zero if that is unknown.
	AtFloor   bool
	Unfloored int64
	Verdict

	// hasRange is false if the status has only a target.
	hasRange bool
}

// Bound names a bound on a recommendation.
type Bound string

// The bounds.
const (
	MinAllowed Bound = "minAllowed"
	MaxAllowed Bound = "maxAllowed"
)

// Bounds returns the minAllowed and maxAllowed of a policy, in Units. With no maxAllowed, most is the largest int64.
func Bounds(p *vpav1.ContainerResourcePolicy, name corev1.ResourceName) (least, most int64) {
	return Units(name, p.MinAllowed[name]), cmp.Or(Units(name, p.MaxAllowed[name]), math.MaxInt64)
}

// Container returns the container with a name, or nil if it has no recommendation.
func (v *VPA) Container(name string) *Container {
	if i := slices.IndexFunc(v.Containers, func(c Container) bool { return c.Name == name }); i >= 0 {
		return &v.Containers[i]
	}
	return nil
}

// ScalerOn returns what scales the target by a resource of a container, or nil.
func (v *VPA) ScalerOn(container string, name corev1.ResourceName) *kube.Object {
	return kube.ScalerOn(v.Scalers, container, name)
}

// Controls reports whether the VPA's policy covers a resource of a container.
func (v *VPA) Controls(container string, name corev1.ResourceName) bool {
	return policy.Controls(policy.For(&v.spec, container), name)
}

func (v *VPA) hasCondition(condition vpav1.VerticalPodAutoscalerConditionType) bool {
	_, holds := v.conditions[condition]
	return holds
}

func readVPA(o *kube.Object, root *yaml.Node) *VPA {
	v := &VPA{
		Object:     o,
		Mode:       cmp.Or(o.VPA.Mode, string(vpav1.UpdateModeRecreate)),
		spec:       vpav1.VerticalPodAutoscalerSpec{ResourcePolicy: &vpav1.PodResourcePolicy{}},
		conditions: map[vpav1.VerticalPodAutoscalerConditionType]string{},
	}
	v.Acts = v.Mode != string(vpav1.UpdateModeOff) || yaml.Get(root, "spec", "startupBoost") != nil
	for _, n := range yaml.Elements(root, "spec", "resourcePolicy", "containerPolicies") {
		v.spec.ResourcePolicy.ContainerPolicies = append(v.spec.ResourcePolicy.ContainerPolicies, readPolicy(n))
		v.Acts = v.Acts || yaml.Get(n, "startupBoost") != nil
		v.Bounded = v.Bounded || yaml.Get(n, string(MinAllowed)) != nil || yaml.Get(n, string(MaxAllowed)) != nil
	}
	for _, n := range yaml.Elements(root, "status", "conditions") {
		if yaml.Text(n, "status") == string(corev1.ConditionTrue) {
			condition := vpav1.VerticalPodAutoscalerConditionType(yaml.Text(n, "type"))
			v.conditions[condition] = cmp.Or(yaml.Text(n, "message"), yaml.Text(n, "reason"))
		}
	}
	for _, n := range yaml.Elements(root, "status", "recommendation", "containerRecommendations") {
		c := Container{Name: yaml.Text(n, "containerName")}
		c.cpu = v.readRecommendation(n, c.Name, corev1.ResourceCPU)
		c.memory = v.readRecommendation(n, c.Name, corev1.ResourceMemory)
		if c.cpu != nil || c.memory != nil {
			v.Containers = append(v.Containers, c)
		}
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
	p.MinAllowed = readBounds(yaml.Get(n, string(MinAllowed)))
	p.MaxAllowed = readBounds(yaml.Get(n, string(MaxAllowed)))
	return p
}

// readBounds skips a bound that is too large to parse, as that caps nothing.
func readBounds(n *yaml.Node) corev1.ResourceList {
	bounds := corev1.ResourceList{}
	for _, name := range kube.Resources {
		if amount, err := quantity.Parse(yaml.Text(n, string(name))); err == nil {
			bounds[name] = amount
		}
	}
	return bounds
}

func (v *VPA) readRecommendation(n *yaml.Node, container string, name corev1.ResourceName) *Recommendation {
	// A status can outlive the policy that it was made under.
	if yaml.Text(n, "target", string(name)) == "" || !v.Controls(container, name) {
		return nil
	}
	read := func(field string, fallback resource.Quantity) resource.Quantity {
		text := yaml.Text(n, field, string(name))
		if text == "" {
			return fallback
		}
		amount, err := quantity.Parse(text)
		if err != nil {
			problem := v.Errorf(v.Position, "%s.%s of container %q: %v", field, name, container, err)
			v.invalid = append(v.invalid, problem)
		}
		return amount
	}
	target := read("target", resource.Quantity{})
	uncapped := read("uncappedTarget", target)
	r := &Recommendation{
		Target:   Units(name, target),
		Uncapped: Units(name, uncapped),
		Lower:    Units(name, read("lowerBound", target)),
		Upper:    Units(name, read("upperBound", target)),
		hasRange: yaml.Text(n, "lowerBound", string(name)) != "" && yaml.Text(n, "upperBound", string(name)) != "",
	}
	switch target.Cmp(uncapped) {
	case 1:
		r.Capped = MinAllowed
	case -1:
		r.Capped = MaxAllowed
	}
	return r
}
