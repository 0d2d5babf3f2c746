package live

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// link joins each VPA to its target. Of an object that was read twice, the last one counts.
func (r *reading) link(scope Scope) (*State, error) {
	vpas, workloads, scalers := map[Key]*VPA{}, map[Key]*Workload{}, map[Key][]*kube.Object{}
	for _, o := range r.objects {
		switch {
		case !scope.covers(o.Namespace):
		case o.VPA != nil:
			vpas[KeyOf(o.Namespace, o.Ref)] = r.vpas[o]
		case o.Workload != nil:
			workloads[KeyOf(o.Namespace, o.Ref)] = r.workloads[o]
		case o.Scaler != nil:
			target := KeyOf(o.Namespace, o.Scaler.Target)
			scalers[target] = append(scalers[target], o)
		}
	}
	for _, w := range workloads {
		if ref := w.Workload.WorkloadRef; ref != nil {
			if lender := workloads[KeyOf(w.Namespace, *ref)]; lender != nil {
				w.Template = lender.Template
			}
		}
	}
	sorted := slices.SortedFunc(maps.Values(vpas), func(a, b *VPA) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	// A VPA that is left out still competes for its target.
	onTarget := map[Key][]*VPA{}
	for _, v := range sorted {
		onTarget[v.TargetKey()] = append(onTarget[v.TargetKey()], v)
	}
	state := &State{}
	var invalid finding.List
	for _, v := range sorted {
		if !scope.Unmanaged && !v.IsManagedVPA() {
			state.Unmanaged++
			continue
		}
		target := v.TargetKey()
		v.Workload, v.Scalers = workloads[target], scalers[target]
		v.diagnose(r.unread(target.Kind, v.Namespace), onTarget[target])
		state.VPAs, invalid = append(state.VPAs, v), append(invalid, v.invalid...)
	}
	return state, invalid.Err()
}

// TargetKey returns the key of the VPA's target.
func (v *VPA) TargetKey() Key { return KeyOf(v.Namespace, v.Target) }
