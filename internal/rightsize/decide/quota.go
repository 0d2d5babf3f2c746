package decide

import (
	"fmt"
	"maps"
	"slices"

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
}

// check holds the raises that there is no room for. It gives no credit for a cut, since a raise may roll out first.
func (q Quota) check(values [][]value, sizings []Sizing) Constraints {
	found := NewConstraints()
	for _, section := range kube.Sections {
		for _, name := range kube.Resources {
			used := func(c Consumer) admission.Amount {
				size := admission.NewPod(c.Template, q.Ranges).Total(name)
				return map[kube.Section]admission.Amount{kube.Requests: size.Request, kube.Limits: size.Limit}[section].
					Scale(admission.Amount(c.Pods), 1)
			}
			hard := admission.Read(name, q.Quota.In(section))
			if hard == 0 {
				continue
			}
			var total admission.Amount
			for _, c := range q.Running {
				total = total.Plus(used(c))
			}
			// The status also counts the pods of kinds that were not read.
			if status := q.Quota.Used; status != nil {
				total = max(total, admission.Read(name, status.In(section)))
			}
			written := func(i int) admission.Amount {
				return used(Consumer{values[i][0].pod.Template, q.Sized[i].Pods})
			}
			// A raise that is not yet deployed takes its room too.
			for i, running := range q.Sized {
				if running.Template != nil {
					total = total.Plus(max(0, written(i)-used(running)))
				}
			}
			for _, i := range slices.Sorted(maps.Keys(q.Sized)) {
				rise := used(Consumer{sizings[i].After, q.Sized[i].Pods}) - written(i)
				if raised := total.Plus(max(0, rise)); raised <= hard || rise <= 0 {
					total = raised
				} else {
					detail := fmt.Sprintf("%s.%s would come to %s, over %s", section, name, raised.Text(name),
						hard.Text(name))
					found.Add(holdRaises(values[i], name, sizings[i],
						Reason{Code: OverQuota, Who: q.Name, Detail: detail}))
				}
			}
		}
	}
	return found
}
