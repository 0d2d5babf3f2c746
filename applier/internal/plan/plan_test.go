package plan

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// A change makes a VPA differ from the usual one: managed, in mode Initial, on Deployment web.
type change func(*vpa.VPA)

func newVPA(name string, changes ...change) *vpa.VPA {
	meta := metav1.ObjectMeta{
		Namespace:   "shop",
		Name:        name,
		Labels:      map[string]string{keys.Managed: "true"},
		Annotations: map[string]string{},
	}
	v := vpa.New(meta, []byte(`{"targetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},`+
		`"updatePolicy":{"updateMode":"Initial"}}`))
	for _, apply := range changes {
		apply(v)
	}
	return v
}

// member is the VPA web, as this inventory has applied it.
func member(changes ...change) *vpa.VPA {
	return newVPA("web", append([]change{label(keys.PartOf, ourID)}, changes...)...)
}

// label removes a label if the value is empty.
func label(key, value string) change {
	return func(v *vpa.VPA) {
		v.Labels[key] = value
		maps.DeleteFunc(v.Labels, func(_, value string) bool { return value == "" })
	}
}

func annotation(key, value string) change { return func(v *vpa.VPA) { v.Annotations[key] = value } }

func spec(old, replacement string) change {
	return func(v *vpa.VPA) {
		*v = *vpa.New(v.ObjectMeta, []byte(strings.Replace(string(v.Spec), old, replacement, 1)))
	}
}

func deleted(v *vpa.VPA) {
	v.DeletionTimestamp, v.Finalizers = &metav1.Time{}, []string{"example.com/hold"}
}

var (
	keep      = annotation(keys.Prune, keys.PruneDisabled)
	elsewhere = label(keys.PartOf, "applyset-other-v1")
	extended  = spec(`"updateMode"`, `"minReplicas":2,"updateMode"`)
)

func vpas(all ...*vpa.VPA) []*vpa.VPA { return all }

// A planCase expects an action for the VPA named web, and some words in its detail, its warnings or its error.
type planCase struct {
	Planner
	recorded *vpa.VPA
	defaults vpa.Defaults
	want     Action
	words    string
}

func runCases(t *testing.T, cases map[string]planCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			c.InventoryID, c.Record = ourID, vpa.Record{}
			c.Workload = func(*vpa.VPA) Workload { return Workload{} }
			if c.recorded != nil {
				c.Record[c.recorded.Key()] = vpa.Entry{VPA: c.recorded, Defaults: c.defaults}
			}
			for _, step := range c.Plan().Steps {
				if step.Key.Name != "web" {
					continue
				}
				said := fmt.Sprint(step.Detail, step.Warnings, step.Err)
				if step.Action != c.want || !strings.Contains(said, c.words) {
					t.Errorf("action %d, %s; want action %d, %q", step.Action, said, c.want, c.words)
				}
				return
			}
			t.Error("there is no step for it")
		})
	}
}

// In each case the record has web, and the input does not.
func TestPruneGuards(t *testing.T) {
	cases := map[string]planCase{
		"ours and unwanted": {
			Planner: Planner{Live: vpas(member())},
			want:    Prune,
		},
		"gone already": {
			want: Forget,
		},
		"in another inventory": {
			Planner: Planner{Live: vpas(member(elsewhere))},
			want:    Forget,
			words:   "another inventory",
		},
		"without our label": {
			Planner: Planner{Live: vpas(newVPA("web"))},
			want:    Forget,
			words:   "no longer has our labels",
		},
		"no longer managed": {
			Planner: Planner{Live: vpas(member(label(keys.Managed, "")))},
			want:    Forget,
			words:   "no longer has our labels",
		},
		"held by a finalizer": {
			Planner: Planner{Live: vpas(member(deleted))},
			want:    Keep,
			words:   "example.com/hold",
		},
		"protected in the cluster": {
			Planner: Planner{Live: vpas(member(keep))},
			want:    Keep,
			words:   "pruning is disabled",
		},
		"protected in the record": {
			Planner:  Planner{Live: vpas(member())},
			recorded: newVPA("web", keep),
			want:     Keep,
			words:    "pruning is disabled",
		},
		"protected, on delete": {
			Planner: Planner{Live: vpas(member(keep)), Removal: Dissolve},
			want:    Release,
		},
		"on delete": {
			Planner: Planner{Live: vpas(member()), Removal: Dissolve},
			want:    Prune,
		},
		"on delete --orphan": {
			Planner: Planner{Live: vpas(member()), Removal: Orphan},
			want:    Release,
		},
		"with pruning off": {
			Planner: Planner{Live: vpas(member()), Removal: KeepUnwanted},
			want:    Keep,
			words:   "pruning is off",
		},
		"spared by the caller": {
			Planner: Planner{Live: vpas(member()), Spare: func(*vpa.VPA) (Action, string) { return Keep, "spared" }},
			want:    Keep,
			words:   "spared",
		},
		"renamed": {
			Planner: Planner{Live: vpas(member()), Wanted: vpas(newVPA("new"))},
			want:    Prune,
			words:   "renamed to new",
		},
		"renamed to a name that is taken": {
			Planner: Planner{Live: vpas(member(), newVPA("new")), Wanted: vpas(newVPA("new"))},
			want:    Keep,
			words:   "kept until new is applied",
		},
		"renamed, but protected": {
			Planner: Planner{Live: vpas(member(keep)), Wanted: vpas(newVPA("new"))},
			want:    Keep,
			words:   "it stays beside new",
		},
	}
	for name, c := range cases {
		if c.recorded == nil {
			c.recorded = newVPA("web")
		}
		cases[name] = c
	}
	runCases(t, cases)
}

// In each case the input has web.
func TestConverging(t *testing.T) {
	web := newVPA("web")
	twoReplicas := vpa.Defaults{"updatePolicy.minReplicas": "2"}
	cases := map[string]planCase{
		"new": {
			want: Create,
		},
		"as wanted": {
			Planner: Planner{Live: vpas(member())},
			want:    Unchanged,
		},
		"edited": {
			Planner: Planner{Live: vpas(member(spec("Initial", "Off")))},
			want:    Configure,
			words:   "updateMode Off → Initial",
		},
		"extended by a person": {
			Planner: Planner{Live: vpas(member(extended))},
			want:    Configure,
			words:   "minReplicas removed",
		},
		"extended by a default": {
			Planner:  Planner{Live: vpas(member(extended))},
			recorded: web,
			defaults: twoReplicas,
			want:     Unchanged,
		},
		"a default, changed": {
			Planner:  Planner{Live: vpas(member(extended, spec(":2", ":5")))},
			recorded: web,
			defaults: twoReplicas,
			want:     Configure,
		},
		"another's": {
			Planner: Planner{Live: vpas(newVPA("web"))},
			want:    Fail,
			words:   "--adopt",
		},
		"another's, adopted": {
			Planner: Planner{Live: vpas(newVPA("web")), Adopt: true},
			want:    Adopt,
		},
		"another inventory's": {
			Planner: Planner{Live: vpas(member(elsewhere)), Adopt: true},
			want:    Fail,
			words:   "another inventory",
		},
		"handed over": {
			Planner: Planner{Live: vpas(member(elsewhere)), Adopt: true, Handover: true},
			want:    Adopt,
		},
		"being deleted": {
			Planner: Planner{Live: vpas(member(deleted))},
			want:    Fail,
			words:   "being deleted",
		},
		"beside one that acts": {
			Planner: Planner{Live: vpas(newVPA("rival"))},
			want:    Fail,
			words:   "rival also targets",
		},
		"beside one that is Off": {
			Planner: Planner{Live: vpas(newVPA("rival", spec("Initial", "Off")))},
			want:    Create,
			words:   "rival, in mode Off",
		},
		"with no workload": {
			Planner: Planner{NeedsWorkload: true},
			want:    Skip,
		},
		"a pause is asked for": {
			Planner: Planner{Live: vpas(member(annotation(keys.Paused, "true")))},
			want:    Configure,
			words:   "updateMode Initial → Off",
		},
	}
	for name, c := range cases {
		c.Wanted = vpas(web)
		cases[name] = c
	}
	runCases(t, cases)
}

func TestMassPrune(t *testing.T) {
	for _, c := range []struct {
		prunes, members int
		want            bool
	}{{10, 10, false}, {11, 11, true}, {11, 21, true}, {11, 22, false}} {
		if got := IsMassPrune(c.prunes, c.members); got != c.want {
			t.Errorf("%d of %d: %v", c.prunes, c.members, got)
		}
	}
}
