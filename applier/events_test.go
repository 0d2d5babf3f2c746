package applier_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func (f *fixture) events() []corev1.Event {
	f.Helper()
	var list corev1.EventList
	f.must(f.cluster.Client.List(f.Context(), &list, client.InNamespace(f.namespace)))
	return list.Items
}

func (f *fixture) countEventsByReason() map[string]int {
	f.Helper()
	counts := map[string]int{}
	for _, event := range f.events() {
		counts[event.Reason]++
	}
	return counts
}

// expectOnlySummary expects one event in the namespace: a VPAsCreated on the inventory.
func (f *fixture) expectOnlySummary(wantMessage string) {
	f.Helper()
	events := f.events()
	if len(events) != 1 {
		f.Fatalf("want one event, got %v", f.countEventsByReason())
	}
	expect(f, "the event's reason", events[0].Reason, "VPAsCreated")
	expect(f, "the event's message", events[0].Message, wantMessage)
	// kubectl describe finds an object's events by its UID.
	expect(f, "the event's object", events[0].InvolvedObject, corev1.ObjectReference{
		APIVersion: "v1", Kind: "ConfigMap", Namespace: f.namespace, Name: "shop", UID: f.inventory().UID,
	})
}

func TestEachChangeGetsAnEvent(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	f.apply(deployment("web", "profile: initial"), apiOut)
	got := map[string]bool{}
	for _, event := range f.events() {
		got[event.Reason+" "+event.InvolvedObject.Name] = event.InvolvedObject.UID != ""
	}
	expect(t, "events", got, map[string]bool{
		"Created web-deployment":    true,
		"Created api-deployment":    true,
		"Configured web-deployment": true,
		"Pruned api-deployment":     true,
	})
}

func TestTwentyCreatesGetAnEventEach(t *testing.T) {
	f := newFixture(t)
	f.apply(fleet(20, "profile: observe")...)
	expect(t, "events", f.countEventsByReason(), map[string]int{"Created": 20})

	// The threshold is on the run's creates, not on the size of its input.
	f.apply(fleet(21, "profile: observe")...)
	expect(t, "events after one more", f.countEventsByReason(), map[string]int{"Created": 21})
}

func TestTwentyOneCreatesGetOneSummaryEvent(t *testing.T) {
	f := newFixture(t)
	input := fleet(21, "profile: observe")
	f.apply(input...)
	f.expectOnlySummary("created 21 of 21 planned VPAs")

	f.tap.Take()
	f.apply(input...)
	f.expectNoWrites()
}

func TestOtherChangesKeepTheirEventsBesideASummary(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("adopted-deployment", "adopted", "Off"))
	f.apply(web, api, deployment("frozen", "profile: observe"))
	f.mark("frozen-deployment", "frozen")

	input := append(fleet(21, "profile: observe"),
		deployment("web", "profile: initial"),
		apiOut,
		deployment("frozen", "profile: initial"),
		deployment("adopted", "profile: observe"),
	)
	f.applyWith(applier.Options{Adopt: true}, input...)
	expect(t, "events", f.countEventsByReason(), map[string]int{
		"Created":     3, // of the first run
		"VPAsCreated": 1,
		"Configured":  1,
		"Pruned":      1,
		"Recreated":   1,
		"Adopted":     1,
	})
}

func TestSummaryEventLeavesOutFailedCreates(t *testing.T) {
	t.Parallel()
	for _, failing := range []int{2, 21} {
		t.Run(fmt.Sprint(failing, " fail"), func(t *testing.T) {
			f := newFixture(t)
			input := fleet(21, "profile: observe")
			for i := range failing {
				input[i] = inNamespace(input[i], "nowhere")
			}
			f.refused(applier.Options{}, f.render(input...), "namespace nowhere does not exist")
			f.expectOnlySummary(fmt.Sprintf("created %d of 21 planned VPAs", 21-failing))
		})
	}
}

func TestInterruptedRunStillGetsItsSummaryEvent(t *testing.T) {
	f := newFixture(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.tap.Intercept(before(isVPARequest, interrupt))

	source := f.source(fleet(40, "profile: observe")...)
	_, err := f.Apply(ctx, source, applier.Options{Inventory: "shop"})
	created := len(f.vpas())
	if !errors.Is(err, context.Canceled) || created == 0 || created == 40 {
		t.Fatalf("%d were created, and the error is %v", created, err)
	}
	f.expectOnlySummary(fmt.Sprintf("created %d of 40 planned VPAs", created))
}

func TestRunThatWritesNoVPAGetsNoSummaryEvent(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	input := fleet(21, "profile: observe")
	dryRun := f.applyWith(applier.Options{DryRun: true}, input...)
	expect(t, "created in a dry run", dryRun.Count(applier.Created), 21)
	f.refused(applier.Options{MaxPrune: new(0)}, f.render(input...), "--max-prune is 0")
	expect(t, "events", f.countEventsByReason(), map[string]int{"Created": 1})
}

func TestSummaryEventThatCannotBeWrittenOnlyWarns(t *testing.T) {
	f := newFixture(t)
	f.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/events") {
			return answer(http.StatusForbidden, nil, "no events"), nil
		}
		return next.RoundTrip(r)
	})
	result := f.apply(fleet(21, "profile: observe")...)
	f.contains(strings.Join(result.Warnings, "\n"), "some events were not written")
}
