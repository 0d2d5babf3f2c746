package report

import "testing"

func TestThePolicysSteps(t *testing.T) {
	runCases(t, []sizeCase{
		{
			name:   "headroom, then rounding",
			policy: "cpu: {headroom: 10%, round: 50m}, memory: {headroom: 15%, round: 16Mi}",
			before: large,
			after:  "requests: {cpu: 250m, memory: 464Mi}",
			said: "1024Mi → 464Mi, target 392Mi on unknown history, plus 15% headroom, " +
				"rounded up to a multiple of 16Mi",
		},
		{
			name:   "min",
			policy: "memory: {min: 500Mi}",
			before: large,
			after:  "requests: {cpu: 200m, memory: 500Mi}",
			said:   "lifted to the min of 500Mi",
		},
		{
			name:     "maxCut starts from the live request",
			policy:   "cpu: {maxCut: 50%}, memory: {maxCut: 30%, round: 16Mi}",
			deployed: large,
			before:   large,
			after:    "requests: {cpu: 500m, memory: 720Mi}",
			said:     "held by maxCut, 50% off the live 1000m",
		},
		{
			name:     "maxCut undoes no cut in the sources",
			policy:   "cpu: {maxCut: 50%}",
			deployed: large,
			before:   "requests: {cpu: 300m, memory: 392Mi}",
		},
		{
			name:   "rounding turns no cut into a raise",
			policy: "cpu: {round: 150m}",
			before: "requests: {cpu: 250m, memory: 392Mi}",
		},
		{
			name:   "a need that rounds up to the request is no refused cut",
			policy: "memory: {round: 16Mi}",
			before: "limits: {cpu: 200m, memory: 400Mi}",
			said:   "already 400Mi",
		},
	})
}

func TestLimits(t *testing.T) {
	const (
		guaranteed = large + ", limits: {cpu: 1000m, memory: 1024Mi}"
		follow     = "cpu: {limit: follow}, memory: {limit: follow}"
	)
	runCases(t, []sizeCase{
		{
			name:   "keep: a cut leaves them",
			before: large + ", limits: {memory: 2Gi}",
			after:  bothSized + ", limits: {memory: 2Gi}",
		},
		{
			name:   "keep: a raise stops at them",
			before: "requests: {memory: 1Mi}, limits: {memory: 300M}",
			after:  "requests: {memory: 286Mi, cpu: 200m}, limits: {memory: 300M}",
			said:   "held by its limit; raise that to reach 392Mi",
		},
		{
			name:   "keep: at its limit already",
			before: "requests: {cpu: 200m}, limits: {memory: 300M}",
			said:   "held by its limit",
		},
		{
			name:   "keep: Guaranteed is not cut",
			before: guaranteed,
			said:   "the pod is Guaranteed, so its limit would fall too",
		},
		{
			name:   "keep: Guaranteed rises",
			before: "limits: {cpu: 100m, memory: 1Gi}",
			after:  "limits: {cpu: 200m, memory: 1Gi}",
			said:   "to stay Guaranteed",
		},
		{
			name:   "raise: keeps the ratio",
			policy: "memory: {limit: raise}",
			before: "requests: {cpu: 200m, memory: 100Mi}, limits: {memory: 200Mi}",
			after:  bothSized + ", limits: {memory: 784Mi}",
			said:   "with its limit, 200Mi → 784Mi",
		},
		{
			name:   "raise: leaves one that is not passed",
			policy: "memory: {limit: raise}",
			before: "requests: {cpu: 200m, memory: 100Mi}, limits: {memory: 400Mi}",
			after:  bothSized + ", limits: {memory: 400Mi}",
		},
		{
			name:    "follow: both ways, down to the upper bound",
			policy:  follow,
			figures: usualTarget + ", upperBound: {memory: 1000Mi}",
			before:  "requests: {cpu: 100m, memory: 1Gi}, limits: {cpu: 1, memory: 2Gi}",
			after:   bothSized + ", limits: {cpu: 2000m, memory: 1000Mi}",
		},
		{
			name:    "follow: Guaranteed stops at the upper bound",
			policy:  follow,
			figures: usualTarget + ", upperBound: {memory: 500Mi}",
			before:  guaranteed,
			after:   "requests: {cpu: 200m, memory: 500Mi}, limits: {cpu: 200m, memory: 500Mi}",
			said:    "held by VPA's upper bound",
		},
		{
			name:   "a request never moves without its limit",
			policy: follow,
			before: large + ", limits: {cpu: 1, memory: &m 1Gi}, x: *m",
			after:  cpuSized + ", limits: {cpu: 200m, memory: &m 1Gi}, x: *m",
			said:   "not set to 392Mi, as it is shared through the anchor &m",
		},
		{
			name:   "Burstable stays so",
			before: "requests: {cpu: 1m, memory: 1Mi}, limits: {cpu: 100m, memory: 64Mi}",
			after:  "requests: {cpu: 100m, memory: 63Mi}, limits: {cpu: 100m, memory: 64Mi}",
			said:   "stays Burstable",
		},
		{
			name:   "also where one cannot be edited",
			before: "requests: {cpu: 1m, memory: &m 1Gi}, limits: {cpu: 100m, memory: *m}",
			after:  "requests: {cpu: 99m, memory: &m 1Gi}, limits: {cpu: 100m, memory: *m}",
			said:   "stays Burstable",
		},
		{
			name:   "Guaranteed by a placeholder",
			before: "requests: {cpu: 9m, memory: $M}, limits: {cpu: 9m, memory: $M}",
			after:  "requests: {cpu: 200m, memory: $M}, limits: {cpu: 200m, memory: $M}",
			said:   "to stay Guaranteed",
		},
		{
			name:     "Guaranteed when deployed",
			deployed: guaranteed,
			before:   "requests: {cpu: 1, memory: $A}, limits: {cpu: 1, memory: $B}",
			said:     "its placeholders hide",
		},
	})
}

func TestTheNamespacesRules(t *testing.T) {
	limitRange := func(limit string) string {
		return "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: rules, namespace: shop}, " +
			"spec: {limits: [{" + limit + "}]}}\n"
	}
	quota := func(fields string) string {
		return "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: shop}, " + fields + "}\n"
	}
	const small = "requests: {cpu: 100m, memory: 392Mi}"
	runCases(t, []sizeCase{
		{
			name:      "a min",
			inCluster: limitRange("type: Container, min: {cpu: 300m}"),
			before:    large,
			after:     "requests: {cpu: 300m, memory: 392Mi}",
			said:      "held by a LimitRange",
		},
		{
			name: "a ratio, in the sources", inSource: limitRange("type: Container, maxLimitRequestRatio: {cpu: 4}"),
			before: large + ", limits: {cpu: 2}", after: "requests: {cpu: 500m, memory: 392Mi}, limits: {cpu: 2}",
		},
		{
			name: "a default limit", inCluster: limitRange("type: Container, default: {cpu: 150m}"),
			before: small, after: "requests: {cpu: 150m, memory: 392Mi}", said: "which is a LimitRange's default",
		},
		{
			name:      "a max holds a limit that rises",
			inCluster: limitRange("type: Container, max: {cpu: 250m}"),
			policy:    "cpu: {limit: raise}",
			before:    small + ", limits: {cpu: 150m}",
			after:     bothSized + ", limits: {cpu: 250m}",
		},
		{
			name: "a pod's min", inCluster: limitRange("type: Pod, min: {memory: 500Mi}"),
			before: large, after: cpuSized, said: "the min of LimitRange rules would refuse the pods",
		},
		{
			name:     "a quota with room",
			inSource: quota("spec: {hard: {requests.cpu: 400m}}"),
			before:   small,
			after:    bothSized,
		},
		{
			name:     "a quota without",
			inSource: quota("spec: {hard: {requests.cpu: 399m}}"),
			before:   small,
			said:     "requests.cpu would come to 400m, over the 399m",
		},
		{
			name:      "a quota that other pods fill",
			inCluster: quota("spec: {hard: {cpu: 1}}, status: {used: {cpu: 900m}}"),
			deployed:  small,
			before:    small,
			said:      "would come to 1100m",
		},
	})
}
