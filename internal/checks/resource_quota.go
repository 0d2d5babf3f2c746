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
	When: "A namespace's workloads fit its ResourceQuota as they are written, and no longer do with all of them at their lower bounds, or at their `maxAllowed`. " +
		"One with no `maxAllowed` counts as it is, since it could pass any quota. " +
		"Each counts with its fewest replicas, and a DaemonSet with one pod. Quotas for a priority class or for terminating pods are not read.",
	Why: "VPA does not read quotas. The pods that it evicts then cannot be replaced.",
	Fix: "Raise the quota to the finding's figure, or lower the bounds.",
	Run: func(p *Pass) {
		quotas := p.byNamespace(func(o *kube.Object) bool { return o.Quota != nil })
		if len(quotas) == 0 {
			return
		}
		for namespace, tenants := range p.tenants(quotas) {
			for _, o := range quotas[namespace] {
				for _, name := range kube.Resources {
					checkQuota(p, tenants, allowance{o, name, false, admission.Read(name, o.Quota.Requests)})
					checkQuota(p, tenants, allowance{o, name, true, admission.Read(name, o.Quota.Limits)})
				}
			}
		}
	},
}

// A tenant is a workload under a quota, and its pod as written and at both ends of its VPA's bounds.
type tenant struct {
	// vpa is nil if none changes its pods.
	vpa                        *vpa
	pods                       int
	written, smallest, largest admission.Pod
}

func (t *Tree) tenants(quotas map[string][]*kube.Object) map[string][]tenant {
	forecasts := map[*kube.Workload]forecast{}
	for f := range t.forecasts(func(v *vpa) bool { return quotas[t.Graph.Namespace(v.workload.Object)] != nil }) {
		forecasts[f.workload] = f
	}
	tenants, seen := map[string][]tenant{}, map[kube.Key]bool{}
	for _, w := range t.Graph.Workloads {
		f, isSized := forecasts[w]
		namespace := t.Graph.Namespace(w.Object)
		// A job counts only for its own VPA's sake: it may well not be running.
		if quotas[namespace] == nil || w.Template == nil || !t.runsPods(w) || !isSized && w.Pods.Parallelism > 0 || seen[w.Key(namespace)] {
			continue
		}
		seen[w.Key(namespace)] = true
		written := admission.NewPod(w.Template, t.rangesOf(w))
		next := tenant{pods: fewestPods(w), written: written, smallest: written, largest: written}
		if isSized {
			next.vpa, next.smallest, next.largest = f.vpa, f.Smallest(written), f.Largest(written)
		}
		tenants[namespace] = append(tenants[namespace], next)
	}
	return tenants
}

func fewestPods(w *kube.Workload) int {
	if w.Pods.Replicas != nil && len(w.Scalers) == 0 {
		return max(*w.Pods.Replicas, 0)
	}
	return max(replicas(w), w.Pods.Parallelism, 1)
}

// An allowance is one figure of a quota.
type allowance struct {
	quota    *kube.Object
	resource corev1.ResourceName
	onLimits bool
	hard     admission.Amount
}

func (a allowance) used(pod admission.Pod, pods int) admission.Amount {
	if a.onLimits {
		return pod.Total(a.resource).Limit.Scale(admission.Amount(pods), 1)
	}
	return pod.Total(a.resource).Request.Scale(admission.Amount(pods), 1)
}

func checkQuota(p *Pass, tenants []tenant, a allowance) {
	var written, least admission.Amount
	for _, t := range tenants {
		written = written.Plus(a.used(t.written, t.pods))
		least = least.Plus(max(a.used(t.written, t.pods), a.used(t.smallest, t.pods)))
	}
	if a.hard == 0 || written > a.hard {
		return
	}
	if least <= a.hard {
		checkMaximums(p, tenants, a, least)
		return
	}
	for _, t := range tenants {
		if low := a.used(t.smallest, t.pods); low > a.used(t.written, t.pods) {
			reportQuota(p, t, a, "at the least", low, least)
		}
	}
}

// checkMaximums names the workloads that pass the quota alone, or else the one that grows most if all together do.
func checkMaximums(p *Pass, tenants []tenant, a allowance, least admission.Amount) {
	rise := func(t tenant) admission.Amount {
		return a.used(t.largest, t.pods) - max(a.used(t.written, t.pods), a.used(t.smallest, t.pods))
	}
	growing := slices.DeleteFunc(slices.Clone(tenants), func(t tenant) bool { return rise(t) <= 0 || !t.vpa.hasMaximum(a.resource) })
	slices.SortStableFunc(growing, func(x, y tenant) int { return cmp.Compare(rise(y), rise(x)) })
	most := least
	for _, t := range growing {
		most = most.Plus(rise(t))
	}
	for i, t := range growing {
		if most > a.hard && (i == 0 || least.Plus(rise(t)) > a.hard) {
			reportQuota(p, t, a, "with each VPA at maxAllowed", a.used(t.largest, t.pods), most)
		}
	}
}

// hasMaximum is false if a container may grow without bound. Any quota can then be reached, which is no news.
func (v *vpa) hasMaximum(name corev1.ResourceName) bool {
	return !slices.ContainsFunc(containersOf(v.workload), func(c kube.Container) bool {
		_, high := v.bounds(c.Name, name)
		return high == 0 && policy.Controls(policy.For(v.spec, c.Name), name)
	})
}

func reportQuota(p *Pass, t tenant, a allowance, end string, own, total admission.Amount) {
	key := "requests." + string(a.resource)
	if a.onLimits {
		key = "limits." + string(a.resource)
	}
	p.reportVPA(t.vpa, "raise the quota to "+total.Text(a.resource)+", or set lower bounds",
		"%s, these pods take %s of %s, and the namespace passes the %s of ResourceQuota %s",
		end, own.Text(a.resource), key, a.hard.Text(a.resource), a.quota.Name).because(a.quota)
}
