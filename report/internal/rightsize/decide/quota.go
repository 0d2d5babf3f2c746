package decide

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
)

// Quota is a ResourceQuota, and the pods that count against it in one cluster.
type Quota struct {
	*kube.Object
	Ranges    admission.Ranges
	Consumers []Consumer
}

// Consumer is a workload under a quota. It has a Workload if the sources build it, and Live if the cluster runs it.
type Consumer struct {
	Workload *Workload
	Live     *kube.Template
	Pods     int64
}

// A hardLimit is one entry of a quota, such as requests.cpu.
type hardLimit struct {
	Quota
	section  kube.Section
	resource corev1.ResourceName
}

// enforceQuotas refuses the raises that a quota has no room for, and reports whether all passed.
func enforceQuotas(quotas []Quota) (passed bool) {
	passed = true
	for _, q := range quotas {
		for _, section := range kube.Sections {
			for _, name := range kube.Resources {
				limit := hardLimit{q, section, name}
				if !limit.enforce() {
					passed = false
				}
			}
		}
	}
	return passed
}

// enforce gives no credit for a cut that is not deployed yet, since a raise may roll out first.
func (h hardLimit) enforce() (passed bool) {
	hard := admission.Read(h.resource, h.Object.Quota.In(h.section))
	if hard == 0 {
		return true
	}
	var total, running admission.Amount
	rises := make([]admission.Amount, len(h.Consumers))
	for i, c := range h.Consumers {
		deployed := h.used(c.Live, c.Pods)
		before, after := deployed, deployed
		if c.Workload != nil {
			before = max(deployed, h.used(c.Workload.Template, c.Pods))
			after = max(deployed, h.used(c.Workload.Resized(), c.Pods))
		}
		total = total.Plus(min(before, after))
		running = running.Plus(deployed)
		rises[i] = after - before
	}
	// The status also counts the pods of kinds that were not read.
	if used := h.Object.Quota.Used; used != nil {
		total = total.Plus(max(0, admission.Read(h.resource, used.In(h.section))-running))
	}
	passed = true
	for i, c := range h.Consumers {
		if rises[i] <= 0 {
			continue
		}
		if raised := total.Plus(rises[i]); raised <= hard {
			total = raised
		} else if h.refuseRaises(c.Workload, raised, hard) {
			passed = false
		}
	}
	return passed
}

func (h hardLimit) used(template *kube.Template, pods int64) admission.Amount {
	if template == nil {
		return 0
	}
	size := admission.NewPod(template, h.Ranges).Total(h.resource)
	if h.section == kube.Limits {
		return size.Limit.Scale(admission.Amount(pods), 1)
	}
	return size.Request.Scale(admission.Amount(pods), 1)
}

func (h hardLimit) refuseRaises(w *Workload, total, hard admission.Amount) (refused bool) {
	for _, v := range w.Values {
		if to := v.To(); v.Resource == h.resource && (to.Request > v.From.Request || to.Limit > v.From.Limit) {
			v.refuse("%s.%s would come to %s, over the %s of ResourceQuota %s; raise that first",
				h.section, h.resource, total.Text(h.resource), hard.Text(h.resource), h.Name)
			refused = true
		}
	}
	return refused
}
