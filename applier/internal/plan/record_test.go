package plan

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/testing/seeded"
)

const ourID = "applyset-ours-v1"

func drawVPA(t *rapid.T, name string) *vpa.VPA {
	target, mode := rapid.SampledFrom([]string{"web", name}).Draw(t, "target"), rapid.SampledFrom([]string{"Off", "Initial"}).Draw(t, "mode")
	return vpa.New(metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{keys.Managed: "true"}},
		fmt.Appendf(nil, `{"targetRef":{"kind":"Deployment","name":%q},"updatePolicy":{"updateMode":%q}}`, target, mode))
}

func drawPlan(t *rapid.T) *Plan {
	p := Planner{
		InventoryID: ourID, Record: vpa.Record{}, Adopt: rapid.Bool().Draw(t, "adopt"),
		Removal:  rapid.SampledFrom([]Removal{PruneUnwanted, KeepUnwanted, Dissolve, Orphan}).Draw(t, "removal"),
		Workload: func(*vpa.VPA) Workload { return Workload{Presence: Absent} },
	}
	for _, name := range []string{"a", "b"} {
		if rapid.Bool().Draw(t, "wanted") {
			p.Wanted = append(p.Wanted, drawVPA(t, name))
		}
		if v := drawVPA(t, name); rapid.Bool().Draw(t, "recorded") {
			p.Record[v.Key()] = vpa.Entry{VPA: v, Prune: rapid.Bool().Draw(t, "marked")}
		}
		if v := drawVPA(t, name); rapid.Bool().Draw(t, "live") {
			v.Labels[keys.PartOf] = rapid.SampledFrom([]string{ourID, ourID, "applyset-theirs-v1", ""}).Draw(t, "inventory")
			p.Live = append(p.Live, v)
		}
	}
	return p.Plan()
}

// ChangesRecord spares a watcher from copying the whole record for each event.
func TestChangesRecordAgreesWithBuildingTheRecords(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p := drawPlan(t)
		if want := !p.Intent().Equal(p.Record) || !p.Remains(p.Steps).Equal(p.Record); p.ChangesRecord() != want {
			t.Fatalf("want %t for %+v", want, p.Steps)
		}
	})
}
