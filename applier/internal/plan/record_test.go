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
	target := rapid.SampledFrom([]string{"web", name}).Draw(t, "target")
	mode := rapid.SampledFrom([]string{"Off", "Initial"}).Draw(t, "mode")
	meta := metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{keys.Managed: "true"}}
	const spec = `{"targetRef":{"kind":"Deployment","name":%q},"updatePolicy":{"updateMode":%q}}`
	return vpa.New(meta, fmt.Appendf(nil, spec, target, mode))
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
		recorded := drawVPA(t, name)
		if rapid.Bool().Draw(t, "recorded") {
			p.Record[recorded.Key()] = vpa.Entry{VPA: recorded, Prune: rapid.Bool().Draw(t, "marked")}
		}
		live := drawVPA(t, name)
		if rapid.Bool().Draw(t, "live") {
			inventories := []string{ourID, ourID, "applyset-theirs-v1", ""}
			live.Labels[keys.PartOf] = rapid.SampledFrom(inventories).Draw(t, "inventory")
			p.Live = append(p.Live, live)
		}
	}
	return p.Plan()
}

// ChangesRecord spares a watcher from copying the whole record for each event.
func TestChangesRecordAgreesWithBuildingTheRecords(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p := drawPlan(t)
		want := !p.IntentRecord().Equal(p.Record) || !p.FinalRecord(p.Steps).Equal(p.Record)
		if p.ChangesRecord() != want {
			t.Fatalf("want %t for %+v", want, p.Steps)
		}
	})
}
