package live

import (
	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// Confidence says how far a recommendation can be trusted.
type Confidence string

// The levels of confidence.
const (
	Normal Confidence = "normal"
	Low    Confidence = "low"
	// Unknown is for a range that maxAllowed cuts short.
	Unknown Confidence = "unknown"
)

// IsWide reports whether the range shows a short history, or usage with rare high peaks.
func (r *Recommendation) IsWide() bool { return r.Upper > policy.WidestRange*r.Target }

func (v *VPA) judge(c Container) {
	for _, name := range kube.Resources {
		if r := c.For(name); r != nil {
			r.Confidence = v.confidence(c.Name, name, r)
		}
	}
	// The two share one history, so an uncut range speaks for both.
	switch {
	case c.cpu == nil || c.memory == nil:
	case c.cpu.Confidence == Unknown:
		c.cpu.Confidence = c.memory.Confidence
	case c.memory.Confidence == Unknown:
		c.memory.Confidence = c.cpu.Confidence
	}
}

func (v *VPA) confidence(container string, name corev1.ResourceName, r *Recommendation) Confidence {
	if v.is(vpav1.LowConfidence) || v.is(vpav1.FetchingHistory) || r.IsWide() {
		return Low
	}
	most := policy.For(&v.spec, container).MaxAllowed[name]
	if r.Capped == MaxAllowed || !most.IsZero() && r.Upper >= Units(name, most) {
		return Unknown
	}
	return Normal
}

func (v *VPA) is(condition vpav1.VerticalPodAutoscalerConditionType) bool {
	_, holds := v.conditions[condition]
	return holds
}
