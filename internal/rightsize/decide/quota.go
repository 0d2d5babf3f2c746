package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
)

// Quota is a ResourceQuota in one cluster.
type Quota struct {
	*kube.Object
	Ranges admission.Ranges
	// Running has the workloads that count against it today, but no job.
	Running []Consumer
	// Sized has, by the index of each pod that is under it, what runs of that. The template may be nil.
	Sized map[int]Consumer
}

// Consumer is some pods of one template.
type Consumer struct {
	Template *kube.Template
	Pods     int64
	// Further has each number of pods that it may need beside those.
	Further []int64
	// IsJob is true if its pods may well not be running.
	IsJob bool
}

// An account is one of a quota's limits, and what counts against it.
type account struct {
	ranges  admission.Ranges
	section kube.Section
	name    corev1.ResourceName
	// running is what the pods take now. booked is the most that they may take, with the raises so far.
	hard, running, booked admission.Amount
	// reserve is the most that one workload needs to roll or scale out, of those that have the room now.
	reserve admission.Amount
}

func (a *account) sizeOf(template *kube.Template, pods int64) admission.Amount {
	size := admission.NewPod(template, a.ranges).Total(a.name)
	if a.section == kube.Limits {
		return size.Limit.Scale(admission.Amount(pods), 1)
	}
	return size.Request.Scale(admission.Amount(pods), 1)
}

// keepRoom reserves, at a new size, for the further pods that there is room for at the size that runs.
func (a *account) keepRoom(c Consumer, next *kube.Template) {
	for _, pods := range c.Further {
		if a.running.Plus(a.sizeOf(cmp.Or(c.Template, next), pods)) <= a.hard {
			a.reserve = max(a.reserve, a.sizeOf(next, pods))
		}
	}
}

// raise books a workload's new size, and says what is wrong if that does not fit.
// A cut gives no credit, since a raise may roll out first.
func (a *account) raise(c Consumer, written, next *kube.Template) (overdraft string) {
	if a.sizeOf(next, 1) <= a.sizeOf(written, 1) {
		return ""
	}
	a.booked = a.booked.Plus(a.sizeOf(next, c.Pods) - a.sizeOf(written, c.Pods))
	a.keepRoom(Consumer{Template: cmp.Or(c.Template, written), Further: c.Further}, next)
	total := a.booked.Plus(a.reserve)
	if total <= a.hard {
		return ""
	}
	amount := total.Text(a.name)
	if a.reserve > 0 {
		amount += fmt.Sprintf(" with %s to roll or scale out", a.reserve.Text(a.name))
	}
	return fmt.Sprintf("%s.%s would come to %s, over %s", a.section, a.name, amount, a.hard.Text(a.name))
}

// open books what runs, and each raise that is written but not yet deployed.
func (q Quota) open(section kube.Section, name corev1.ResourceName, pods []Pod) account {
	a := account{ranges: q.Ranges, section: section, name: name, hard: admission.Read(name, q.Quota.In(section))}
	for _, c := range q.Running {
		a.running = a.running.Plus(a.sizeOf(c.Template, c.Pods))
	}
	a.booked = a.running
	for _, c := range q.Sized {
		if c.IsJob && c.Template != nil {
			a.booked = a.booked.Plus(a.sizeOf(c.Template, c.Pods))
		}
	}
	// The status knows the pods that a VPA has resized, and those of kinds that were not read.
	if status := q.Quota.Used; status != nil {
		a.running = admission.Read(name, status.In(section))
		a.booked = max(a.booked, a.running)
	}
	for _, c := range q.Running {
		a.keepRoom(c, c.Template)
	}
	for i, c := range q.Sized {
		a.keepRoom(c, pods[i].Template)
		if c.Template != nil {
			a.booked = a.booked.Plus(max(0, a.sizeOf(pods[i].Template, c.Pods)-a.sizeOf(c.Template, c.Pods)))
		}
	}
	return a
}

// check holds the raises that there is no room for.
func (q Quota) check(pods []Pod, values [][]value, sizings []Sizing) Constraints {
	found := NewConstraints()
	for _, name := range kube.Resources {
		var accounts []account
		for _, section := range kube.Sections {
			if admission.Read(name, q.Quota.In(section)) > 0 {
				accounts = append(accounts, q.open(section, name, pods))
			}
		}
		for _, i := range slices.Sorted(maps.Keys(q.Sized)) {
			next, overdraft := slices.Clone(accounts), ""
			for j := range next {
				overdraft = cmp.Or(overdraft, next[j].raise(q.Sized[i], pods[i].Template, sizings[i].After))
			}
			if overdraft == "" {
				accounts = next
				continue
			}
			found.Add(holdRaises(values[i], name, sizings[i], Reason{Code: OverQuota, Who: q.Name, Detail: overdraft}))
		}
	}
	return found
}
