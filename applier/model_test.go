package applier_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// A model is what two repositories, each with an inventory, have asked for.
type model struct {
	*fixture
	random *rand.Rand
	// wishes has each opted-in workload's VPA.
	wishes map[string]wish
	clock  time.Duration
}

type wish struct{ inventory, name, profile string }

var (
	modelWorkloads = []string{"a", "b", "c", "d"}
	modelModes     = map[string]string{"observe": "Off", "initial": "Initial", "balanced": "InPlaceOrRecreate"}
	tamperings     = []string{
		`{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`,
		`{"spec":{"updatePolicy":{"minReplicas":7},"recommenders":[{"name":"other"}]}}`,
		`{"metadata":{"labels":{"vpagen.dev/managed":null,"applyset.kubernetes.io/part-of":null}}}`,
		`{"metadata":{"labels":{"vpagen.dev/profile":"wrong"}}}`,
	}
)

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// TestAgainstModel runs seeded sequences of opt-in, opt-out, rename, tampering, handover and cut runs.
func TestAgainstModel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 0)), wishes: map[string]wish{}}
			for step := 0; step < 20 && !t.Failed(); step++ {
				m.step(step)
				m.check()
			}
		})
	}
}

func (m *model) step(number int) {
	workload := pick(m.random, modelWorkloads)
	w, optedIn := m.wishes[workload]
	action := pick(m.random, []string{"opt out", "rename", "change", "tamper", "delete", "hand over"})
	if !optedIn {
		action = "opt in"
		w = wish{pick(m.random, []string{"left", "right"}), workload + "-vpa", "observe"}
	}
	m.Logf("%d: %s %s", number, action, workload)
	switch action {
	case "rename":
		w.name = fmt.Sprintf("%s-vpa%d", workload, number)
	case "change":
		w.profile = pick(m.random, slices.Sorted(maps.Keys(modelModes)))
	case "tamper":
		m.patch(w.name, pick(m.random, tamperings))
	case "delete":
		m.must(m.cluster.Client.Delete(m.Context(), m.vpa(w.name)))
	case "hand over":
		m.handOver(workload, w)
		return
	}
	m.wishes[workload] = w
	if action == "opt out" {
		delete(m.wishes, workload)
	}
	m.converge(applier.Options{Inventory: w.inventory})
}

func (m *model) handOver(workload string, w wish) {
	uid, giver := m.vpa(w.name).UID, w.inventory
	w.inventory = map[string]string{"left": "right", "right": "left"}[giver]
	m.wishes[workload] = w
	m.converge(applier.Options{Inventory: w.inventory, Adopt: true})
	m.converge(applier.Options{Inventory: giver})
	expect(m, "the UID after a handover", m.vpa(w.name).UID, uid)
}

func (m *model) input(inventory string) (documents []string) {
	for _, workload := range modelWorkloads {
		if w, optedIn := m.wishes[workload]; w.inventory == inventory {
			documents = append(documents, deployment(workload, "profile: "+w.profile, "name: "+w.name))
		} else if !optedIn {
			documents = append(documents, deployment(workload))
		}
	}
	return append(documents, deployment("bystander"))
}

// converge applies an inventory's input, now and then after a run that is cut short.
func (m *model) converge(options applier.Options) {
	if remaining := m.random.IntN(20); remaining < 10 {
		cut, _ := cutAt(func(*http.Request) bool { remaining--; return remaining < 0 }, m.random.IntN(2) == 0)
		clock := clockAhead(m.clock)
		m.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			return cut(r, roundTripper(func(r *http.Request) (*http.Response, error) { return clock(r, next) }))
		})
		_, _ = m.try(options, m.render(m.input(options.Inventory)...)) // it may or may not get as far as the cut
		m.clock += 20 * time.Second
	}
	m.tap.Intercept(clockAhead(m.clock))
	m.applyWith(options, m.input(options.Inventory)...)
	m.tap.Take()
	m.applyWith(options, m.input(options.Inventory)...)
	m.expectNoWrites()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (m *model) check() {
	want, got := map[string]string{}, map[string]string{}
	recorded := map[string][]string{}
	for workload, w := range m.wishes {
		want[w.name] = fmt.Sprint(workload, " ", w.profile, " ", modelModes[w.profile], " managed=true extras=false")
		recorded[w.inventory] = append(recorded[w.inventory], w.name)
	}
	for name, vpa := range m.vpas() {
		extras := vpa.Spec.UpdatePolicy.MinReplicas != nil || vpa.Spec.Recommenders != nil
		got[name] = fmt.Sprintf("%s %s %s managed=%s extras=%t", vpa.Spec.TargetRef.Name, vpa.Labels[keys.Profile],
			*vpa.Spec.UpdatePolicy.UpdateMode, vpa.Labels[keys.Managed], extras)
	}
	expect(m, "the cluster", got, want)
	inventories, err := m.Inventories(m.Context(), false)
	m.must(err)
	for _, inventory := range inventories {
		expect(m, "the entries of "+inventory.Name, inventory.VPAs, len(recorded[inventory.Name]))
	}
}
