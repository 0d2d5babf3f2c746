package checks

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var resourceQuota = Check{
	Name:    "resource-quota",
	Default: finding.Warning,
	When: "A namespace's workloads fit its ResourceQuota as they are written, " +
		"and no longer do with all of them at their lower bounds, or at their `maxAllowed`. " +
		"One with no `maxAllowed` counts as it is, since it could pass any quota. " +
		"Each counts with its fewest replicas, and a DaemonSet with one pod. " +
		"Quotas for a priority class or for terminating pods are not read.",
	Why: "VPA does not read quotas. The pods that it evicts then cannot be replaced.",
	Fix: "Raise the quota to the finding's figure, or lower the bounds.",
	run: func(p *pass) {
		quotas := p.byNamespace(func(o *kube.Object) bool { return o.Quota != nil })
		if len(quotas) == 0 {
			return
		}
		for namespace, consumers := range p.consumers(quotas) {
			for _, o := range quotas[namespace] {
				for _, name := range kube.Resources {
					for _, section := range kube.Sections {
						hard := admission.Read(name, o.Quota.In(section))
						checkQuota(p, consumers, quotaLimit{o, name, section, hard})
					}
				}
			}
		}
	},
}

// A consumer is a workload under a quota, with its pod as written and at both ends of its VPA's bounds.
type consumer struct {
	// vpa is nil if none changes its pods.
	vpa                        *vpa
	pods                       int
	written, smallest, largest admission.Pod
}

// consumers returns the workloads of each namespace that has a quota.
func (in *Input) consumers(quotas map[string][]*kube.Object) map[string][]consumer {
	forecasts := map[*kube.Workload]forecast{}
	hasQuota := func(v *vpa) bool { return quotas[in.Graph.Namespace(v.workload.Object)] != nil }
	for f := range in.forecasts(hasQuota) {
		forecasts[f.workload] = f
	}
	consumers := map[string][]consumer{}
	seen := map[kube.Key]bool{}
	for _, w := range in.Graph.Workloads {
		namespace := in.Graph.Namespace(w.Object)
		if quotas[namespace] == nil || w.Template == nil || !in.runsPods(w) || seen[w.Key(namespace)] {
			continue
		}
		f, isSized := forecasts[w]
		// A job may well not be running, so it counts only if a VPA changes its pods.
		if w.Pods.Parallelism > 0 && !isSized {
			continue
		}
		seen[w.Key(namespace)] = true
		written := admission.NewPod(w.Template, in.RangesOf(w))
		next := consumer{pods: minPods(w), written: written, smallest: written, largest: written}
		if isSized {
			next.vpa = f.vpa
			next.smallest, next.largest = f.Smallest(written), f.Largest(written)
		}
		consumers[namespace] = append(consumers[namespace], next)
	}
	return consumers
}

func minPods(w *kube.Workload) int {
	if w.Pods.Replicas != nil && len(w.Scalers) == 0 {
		return max(*w.Pods.Replicas, 0)
	}
	return max(replicas(w), w.Pods.Parallelism, 1)
}

// A quotaLimit is one figure of a quota, such as requests.cpu.
type quotaLimit struct {
	quota    *kube.Object
	resource corev1.ResourceName
	section  kube.Section
	hard     admission.Amount
}

// used returns how much of the figure so many pods take.
func (q quotaLimit) used(pod admission.Pod, pods int) admission.Amount {
	if q.section == kube.Limits {
		return pod.Total(q.resource).Limit.Scale(admission.Amount(pods), 1)
	}
	return pod.Total(q.resource).Request.Scale(admission.Amount(pods), 1)
}

// baseline returns what a consumer takes as it is written or at its lower bounds, whichever is more.
func (q quotaLimit) baseline(c consumer) admission.Amount {
	return max(q.used(c.written, c.pods), q.used(c.smallest, c.pods))
}

func checkQuota(p *pass, consumers []consumer, q quotaLimit) {
	var written, baseline admission.Amount
	for _, c := range consumers {
		written = written.Plus(q.used(c.written, c.pods))
		baseline = baseline.Plus(q.baseline(c))
	}
	if q.hard == 0 || written > q.hard {
		return
	}
	if baseline <= q.hard {
		checkMaximums(p, consumers, q, baseline)
		return
	}
	for _, c := range consumers {
		if low := q.used(c.smallest, c.pods); low > q.used(c.written, c.pods) {
			reportQuota(p, c, q, "at the least", low, baseline)
		}
	}
}

// checkMaximums reports each workload that exceeds the quota alone at its maxAllowed.
// If only all of them together do, it reports the one that grows most.
func checkMaximums(p *pass, consumers []consumer, q quotaLimit, baseline admission.Amount) {
	growth := func(c consumer) admission.Amount { return q.used(c.largest, c.pods) - q.baseline(c) }
	growing := slices.DeleteFunc(slices.Clone(consumers), func(c consumer) bool {
		return growth(c) <= 0 || !c.vpa.hasMaximum(q.resource)
	})
	slices.SortStableFunc(growing, func(a, b consumer) int { return cmp.Compare(growth(b), growth(a)) })
	total := baseline
	for _, c := range growing {
		total = total.Plus(growth(c))
	}
	if total <= q.hard {
		return
	}
	for i, c := range growing {
		if i == 0 || baseline.Plus(growth(c)) > q.hard {
			reportQuota(p, c, q, "with each VPA at maxAllowed", q.used(c.largest, c.pods), total)
		}
	}
}

// hasMaximum is false if a container may grow without bound. It could then exceed any quota, so that is not reported.
func (v *vpa) hasMaximum(name corev1.ResourceName) bool {
	return !slices.ContainsFunc(containersOf(v.workload), func(c kube.Container) bool {
		_, high := v.bounds(c.Name, name)
		return high == 0 && policy.Controls(policy.For(v.spec, c.Name), name)
	})
}

func reportQuota(p *pass, c consumer, q quotaLimit, when string, own, total admission.Amount) {
	key := string(q.section) + "." + string(q.resource)
	p.reportVPA(c.vpa, "raise the quota to "+total.Text(q.resource)+", or set lower bounds",
		"%s, these pods take %s of %s, and the namespace passes the %s of ResourceQuota %s",
		when, own.Text(q.resource), key, q.hard.Text(q.resource), q.quota.Name).causedBy(q.quota)
}
