package profiles

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/kube/quantity"
)

// Validate applies the rules of VPA's CRD and webhook, for the configured
// version and gates, to a spec that was made from one of the config's profiles.
// Enumerations and the syntax of quantities are settled when those are parsed.
func (c *Config) Validate(spec *vpav1.VerticalPodAutoscalerSpec) []policy.Fault {
	return c.cluster.validate(spec)
}

// checkPercentages reports each percentage minimum that is above its percentage maximum.
func checkPercentages(percentages []Percentage) (problems []policy.Fault) {
	for _, low := range percentages {
		for _, high := range percentages {
			sameValue := low.Container == high.Container && low.Resource == high.Resource
			if sameValue && !low.Max && high.Max && low.Percent > high.Percent {
				lowText, highText := fmt.Sprint(low.Percent, "%"), fmt.Sprint(high.Percent, "%")
				problems = append(problems, minAboveMax(low.Container, low.Resource, lowText, highText))
			}
		}
	}
	return problems
}

func minAboveMax(container string, name corev1.ResourceName, low, high string) policy.Fault {
	path, message := policy.MinAboveMax(container, name, low, high)
	return policy.Fault{Path: path, Message: message}
}

type validator struct {
	capabilities
	problems []policy.Fault
	// container is the policy being validated, if any.
	container string
}

func (v *validator) refuse(when bool, path, message string) {
	if !when {
		return
	}
	if v.container != "" {
		path = policy.Path(v.container) + "." + path
	}
	v.problems = append(v.problems, policy.Fault{Path: path, Message: message})
}

func (v *validator) needs(used bool, f feature, path string) {
	if used {
		lack := v.lacks(f)
		v.refuse(lack != "", path, lack)
	}
}

func belowOne[T int32 | int64](number *T) bool { return number != nil && *number < 1 }

const atLeastOne = "must be at least 1; raise it or leave it out"

func (c capabilities) validate(spec *vpav1.VerticalPodAutoscalerSpec) []policy.Fault {
	v := validator{capabilities: c}
	if spec.UpdatePolicy != nil {
		v.updatePolicy(spec.UpdatePolicy)
	}
	v.startupBoost(spec.StartupBoost)
	v.refuse(len(spec.Recommenders) > 1, "recommenders", "VPA takes one recommender; remove the others")
	unnamed := len(spec.Recommenders) == 1 && spec.Recommenders[0].Name == ""
	v.refuse(unnamed, "recommenders[0]", "name is missing; add it")
	if spec.ResourcePolicy != nil {
		for i := range spec.ResourcePolicy.ContainerPolicies {
			v.containerPolicy(&spec.ResourcePolicy.ContainerPolicies[i])
		}
	}
	return v.problems
}

func (v *validator) updatePolicy(p *vpav1.PodUpdatePolicy) {
	if p.UpdateMode != nil {
		lack := v.lacks(modeFeatures[*p.UpdateMode])
		v.refuse(lack != "", "updatePolicy.updateMode", string(*p.UpdateMode)+" "+lack)
	}
	v.refuse(belowOne(p.MinReplicas), "updatePolicy.minReplicas", atLeastOne)
	v.needs(p.EvictAfterOOMSeconds != nil, featurePerVPATimes, "updatePolicy.evictAfterOOMSeconds")
	v.refuse(belowOne(p.EvictAfterOOMSeconds), "updatePolicy.evictAfterOOMSeconds", atLeastOne)
	v.needs(len(p.EvictionRequirements) > 0, featureEvictionRequirements, "updatePolicy.evictionRequirements")
	v.refuse(slices.ContainsFunc(p.EvictionRequirements, func(r *vpav1.EvictionRequirement) bool {
		return len(r.Resources) == 0 || r.ChangeRequirement == ""
	}), "updatePolicy.evictionRequirements", "each entry needs resources and changeRequirement; add what is missing")
}

func (v *validator) containerPolicy(p *vpav1.ContainerResourcePolicy) {
	v.container = p.ContainerName
	for _, name := range kube.Resources {
		low, hasLow := p.MinAllowed[name]
		if high, hasHigh := p.MaxAllowed[name]; hasLow && hasHigh && low.Cmp(high) > 0 {
			v.problems = append(v.problems, minAboveMax(v.container, name, low.String(), high.String()))
		}
	}
	v.refuse(policy.IsOff(p) &&
		p.ControlledValues != nil && *p.ControlledValues == vpav1.ContainerControlledValuesRequestsAndLimits,
		"controlledValues", "VPA refuses RequestsAndLimits in mode Off; remove it")
	v.needs(p.OOMBumpUpRatio != nil, featureOOMBump, "oomBumpUpRatio")
	v.refuse(p.OOMBumpUpRatio != nil && p.OOMBumpUpRatio.MilliValue() < 1000, "oomBumpUpRatio", atLeastOne)
	v.needs(p.OOMMinBumpUp != nil, featureOOMBump, "oomMinBumpUp")
	v.needs(p.MemoryAggregationIntervalSeconds != nil, featurePerVPATimes, "memoryAggregationIntervalSeconds")
	v.refuse(belowOne(p.MemoryAggregationIntervalSeconds), "memoryAggregationIntervalSeconds", atLeastOne)
	v.needs(p.MemoryAggregationIntervalCount != nil, featurePerVPATimes, "memoryAggregationIntervalCount")
	v.refuse(belowOne(p.MemoryAggregationIntervalCount), "memoryAggregationIntervalCount", atLeastOne)
	v.startupBoost(p.StartupBoost)
}

func (v *validator) startupBoost(boost *vpav1.StartupBoost) {
	v.needs(boost != nil, featureStartupBoost, "startupBoost")
	if boost == nil || boost.CPU == nil {
		return
	}
	cpu := boost.CPU
	v.refuse(cpu.Type == "", "startupBoost.cpu", "type is missing; use Factor or Quantity")
	v.refuse(cpu.Type != "" && (cpu.Type == vpav1.FactorStartupBoostType) != (cpu.Factor != nil),
		"startupBoost.cpu.factor", "set it when type is Factor, and only then")
	v.refuse(cpu.Type != "" && (cpu.Type == vpav1.QuantityStartupBoostType) != (cpu.Quantity != nil),
		"startupBoost.cpu.quantity", "set it when type is Quantity, and only then")
	v.refuse(belowOne(cpu.Factor), "startupBoost.cpu.factor", "must be at least 1; raise it")
	if cpu.Quantity != nil {
		if err := quantity.CheckResolution(corev1.ResourceCPU, *cpu.Quantity); err != nil {
			v.refuse(true, "startupBoost.cpu.quantity", err.Error())
		}
	}
}
