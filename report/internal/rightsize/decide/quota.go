package decide

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
)

// Quota is a ResourceQuota, and the pods that count against it in one cluster.
type Quota struct {
	*kube.Object
	Ranges  admission.Ranges
	Tenants []Tenant
}

// Tenant is a workload under a quota. It has a Workload if the sources build it, and Live if the cluster runs it.
type Tenant struct {
	Workload *Workload
	Live     *kube.Template
	Pods     int64
}

// A figure is one of a quota's, such as requests.cpu.
type figure struct {
	Quota
	section  kube.Section
	resource corev1.ResourceName
}

// fitsAll takes back the raises that a quota has no room for, and reports whether there were none.
func fitsAll(quotas []Quota) (fits bool) {
	fits = true
	for _, q := range quotas {
		for _, section := range kube.Sections {
			for _, name := range kube.Resources {
				fits = figure{q, section, name}.fits() && fits
			}
		}
	}
	return fits
}

// fits gives no credit for a cut that is not deployed yet, since a raise may roll out first.
func (f figure) fits() (fits bool) {
	hard := admission.Read(f.resource, f.Object.Quota.In(f.section))
	if hard == 0 {
		return true
	}
	var total, running admission.Amount
	rises := make([]admission.Amount, len(f.Tenants))
	for i, t := range f.Tenants {
		deployed := f.used(t.Live, t.Pods)
		before, after := deployed, deployed
		if t.Workload != nil {
			before, after = max(deployed, f.used(t.Workload.Template, t.Pods)), max(deployed, f.used(t.Workload.Resized(), t.Pods))
		}
		total, running, rises[i] = total.Plus(min(before, after)), running.Plus(deployed), after-before
	}
	// The status also counts the pods of kinds that were not read.
	if used := f.Object.Quota.Used; used != nil {
		total = total.Plus(max(0, admission.Read(f.resource, used.In(f.section))-running))
	}
	fits = true
	for i, t := range f.Tenants {
		switch {
		case rises[i] <= 0:
		case total.Plus(rises[i]) <= hard:
			total = total.Plus(rises[i])
		default:
			fits = !f.refuseRaises(t.Workload, total.Plus(rises[i]), hard) && fits
		}
	}
	return fits
}

func (f figure) used(template *kube.Template, pods int64) admission.Amount {
	if template == nil {
		return 0
	}
	size := admission.NewPod(template, f.Ranges).Total(f.resource)
	if f.section == kube.Limits {
		return size.Limit.Scale(admission.Amount(pods), 1)
	}
	return size.Request.Scale(admission.Amount(pods), 1)
}

func (f figure) refuseRaises(w *Workload, total, hard admission.Amount) (refused bool) {
	for _, v := range w.Values {
		if to := v.To(); v.Resource == f.resource && cmp.Or(max(0, to.Request-v.From.Request), to.Limit-v.From.Limit) > 0 {
			v.refuse("%s.%s would come to %s, over the %s of ResourceQuota %s; raise that first",
				f.section, f.resource, total.Text(f.resource), hard.Text(f.resource), f.Name)
			refused = true
		}
	}
	return refused
}
