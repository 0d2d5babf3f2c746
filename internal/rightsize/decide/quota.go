package decide

import (
	"fmt"
	"iter"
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
	// Running has the workloads that count against it today.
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
}

// An account is one of a quota's limits, and what counts against it.
type account struct {
	ranges     admission.Ranges
	section    kube.Section
	name       corev1.ResourceName
	hard, used admission.Amount
}

func (a account) sizeOf(template *kube.Template, pods int64) admission.Amount {
	size := admission.NewPod(template, a.ranges).Total(a.name)
	if a.section == kube.Limits {
		return size.Limit.Scale(admission.Amount(pods), 1)
	}
	return size.Request.Scale(admission.Amount(pods), 1)
}

// mostFurther returns the largest of some numbers of further pods that there is room for.
func (a account) mostFurther(template *kube.Template, counts []int64) (most int64) {
	for _, pods := range counts {
		if a.used.Plus(a.sizeOf(template, pods)) <= a.hard {
			most = max(most, pods)
		}
	}
	return most
}

// open counts what runs, and each raise that is written but not yet deployed.
func (q Quota) open(section kube.Section, name corev1.ResourceName, pods []Pod) account {
	a := account{ranges: q.Ranges, section: section, name: name, hard: admission.Read(name, q.Quota.In(section))}
	for _, c := range q.Running {
		a.used = a.used.Plus(a.sizeOf(c.Template, c.Pods))
	}
	// The status also counts the pods of kinds that were not read.
	if status := q.Quota.Used; status != nil {
		a.used = max(a.used, admission.Read(name, status.In(section)))
	}
	for i, c := range q.Sized {
		if c.Template != nil {
			a.used = a.used.Plus(max(0, a.sizeOf(pods[i].Template, c.Pods)-a.sizeOf(c.Template, c.Pods)))
		}
	}
	return a
}

// check holds the raises that there is no room for.
func (q Quota) check(pods []Pod, values [][]value, sizings []Sizing) Constraints {
	found := NewConstraints()
	for _, section := range kube.Sections {
		for _, name := range kube.Resources {
			if admission.Read(name, q.Quota.In(section)) == 0 {
				continue
			}
			for i, detail := range q.overdrafts(q.open(section, name, pods), pods, sizings) {
				found.Add(holdRaises(values[i], name, sizings[i], Reason{Code: OverQuota, Who: q.Name, Detail: detail}))
			}
		}
	}
	return found
}

// overdrafts yields the index of each pod whose raise does not fit, and why. A workload that has room to roll out, or
// to scale out fully, keeps that room. A cut gives no credit, since a raise may roll out first.
func (q Quota) overdrafts(today account, pods []Pod, sizings []Sizing) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var reserve admission.Amount
		keepRoom := func(template *kube.Template, further []int64) {
			reserve = max(reserve, today.sizeOf(template, today.mostFurther(template, further)))
		}
		for _, c := range q.Running {
			keepRoom(c.Template, c.Further)
		}
		for i, c := range q.Sized {
			keepRoom(pods[i].Template, c.Further)
		}
		used := today.used
		for _, i := range slices.Sorted(maps.Keys(q.Sized)) {
			c, written, raised := q.Sized[i], pods[i].Template, sizings[i].After
			rise := today.sizeOf(raised, c.Pods) - today.sizeOf(written, c.Pods)
			room := today.sizeOf(raised, today.mostFurther(written, c.Further))
			total := used.Plus(max(0, rise)).Plus(max(reserve, room))
			if total <= today.hard || rise <= 0 && room <= reserve {
				used, reserve = used.Plus(max(0, rise)), max(reserve, room)
			} else if !yield(i, today.describe(total, max(reserve, room))) {
				return
			}
		}
	}
}

func (a account) describe(total, reserve admission.Amount) string {
	amount := total.Text(a.name)
	if reserve > 0 {
		amount += fmt.Sprintf(" with %s to roll or scale out", reserve.Text(a.name))
	}
	return fmt.Sprintf("%s.%s would come to %s, over %s", a.section, a.name, amount, a.hard.Text(a.name))
}
