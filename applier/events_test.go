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

func (s *site) events() []corev1.Event {
	s.Helper()
	var list corev1.EventList
	s.must(s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
	return list.Items
}

func (s *site) countEventsByReason() map[string]int {
	s.Helper()
	counts := map[string]int{}
	for _, event := range s.events() {
		counts[event.Reason]++
	}
	return counts
}

// hasOnlySummary expects one event in the namespace: a VPAsCreated on the inventory.
func (s *site) hasOnlySummary(wantMessage string) {
	s.Helper()
	events := s.events()
	if len(events) != 1 {
		s.Fatalf("want one event, got %v", s.countEventsByReason())
	}
	expect(s, "the event's reason", events[0].Reason, "VPAsCreated")
	expect(s, "the event's message", events[0].Message, wantMessage)
	// kubectl describe finds an object's events by its UID.
	expect(s, "the event's object", events[0].InvolvedObject, corev1.ObjectReference{
		APIVersion: "v1", Kind: "ConfigMap", Namespace: s.namespace, Name: "shop", UID: s.inventory().UID,
	})
}

func TestEachChangeGetsAnEvent(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	s.apply(deployment("web", "profile: initial"), apiOut)
	got := map[string]bool{}
	for _, event := range s.events() {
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
	s := newSite(t)
	s.apply(fleet(20, "profile: observe")...)
	expect(t, "events", s.countEventsByReason(), map[string]int{"Created": 20})

	// The threshold is on the run's creates, not on the size of its input.
	s.apply(fleet(21, "profile: observe")...)
	expect(t, "events after one more", s.countEventsByReason(), map[string]int{"Created": 21})
}

func TestTwentyOneCreatesGetOneSummaryEvent(t *testing.T) {
	s := newSite(t)
	input := fleet(21, "profile: observe")
	s.apply(input...)
	s.hasOnlySummary("created 21 of 21 planned VPAs")

	s.tap.Take()
	s.apply(input...)
	s.wroteNothing()
}

func TestOtherChangesKeepTheirEventsBesideASummary(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.cluster.Apply(t, s.namespace, testcluster.HandWrittenVPA("adopted-deployment", "adopted", "Off"))
	s.apply(web, api, deployment("frozen", "profile: observe"))
	s.mark("frozen-deployment", "frozen")

	input := append(fleet(21, "profile: observe"),
		deployment("web", "profile: initial"),
		apiOut,
		deployment("frozen", "profile: initial"),
		deployment("adopted", "profile: observe"),
	)
	s.applyWith(applier.Options{Adopt: true}, input...)
	expect(t, "events", s.countEventsByReason(), map[string]int{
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
			s := newSite(t)
			input := fleet(21, "profile: observe")
			for i := range failing {
				input[i] = inNamespace(input[i], "nowhere")
			}
			s.refused(applier.Options{}, s.render(input...), "namespace nowhere does not exist")
			s.hasOnlySummary(fmt.Sprintf("created %d of 21 planned VPAs", 21-failing))
		})
	}
}

func TestInterruptedRunStillGetsItsSummaryEvent(t *testing.T) {
	s := newSite(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	isVPAWrite := func(r *http.Request) bool { return strings.Contains(r.URL.Path, "autoscalers/") }
	s.tap.Intercept(before(isVPAWrite, interrupt))

	source := applier.FromBytes("input", []byte(s.render(fleet(40, "profile: observe")...)))
	_, err := s.Apply(ctx, source, applier.Options{Inventory: "shop"})
	created := len(s.vpas())
	if !errors.Is(err, context.Canceled) || created == 0 || created == 40 {
		t.Fatalf("%d were created, and the error is %v", created, err)
	}
	s.hasOnlySummary(fmt.Sprintf("created %d of 40 planned VPAs", created))
}

func TestRunThatWritesNoVPAGetsNoSummaryEvent(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	input := fleet(21, "profile: observe")
	dryRun := s.applyWith(applier.Options{DryRun: true}, input...)
	expect(t, "created in a dry run", dryRun.Count(applier.Created), 21)
	s.refused(applier.Options{MaxPrune: new(0)}, s.render(input...), "--max-prune is 0")
	expect(t, "events", s.countEventsByReason(), map[string]int{"Created": 1})
}

func TestSummaryEventThatCannotBeWrittenOnlyWarns(t *testing.T) {
	s := newSite(t)
	s.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/events") {
			return answer(http.StatusForbidden, nil, "no events"), nil
		}
		return next.RoundTrip(r)
	})
	result := s.apply(fleet(21, "profile: observe")...)
	s.contains(strings.Join(result.Warnings, "\n"), "some events were not written")
}
