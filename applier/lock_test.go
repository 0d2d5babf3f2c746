package applier_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// rival returns a second applier for the same namespace.
func (s *site) rival() *site {
	rival := *s
	rival.tap = &testcluster.Tap{}
	rival.connect(s.cluster.Config)
	return &rival
}

func TestTwoAppliesAtOnce(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	first, second := fleet(6, "profile: observe"), []string{api, deployment("w0", "profile: initial")}
	rival := s.rival()
	waiting, finished := make(chan string, 1), make(chan error, 1)
	// The second run starts while the first is in the middle of its writes, which go on once the second waits.
	s.tap.Intercept(before(isWriteOf("w3-deployment"), func() {
		go func() {
			options := applier.Options{Inventory: "shop", Waiting: func(what string) { waiting <- what }}
			_, err := rival.Apply(t.Context(), applier.FromBytes("second", []byte(s.render(second...))), options)
			finished <- err
		}()
		s.contains(<-waiting, "the lock on inventory")
	}))
	s.apply(first...)
	s.must(<-finished)
	s.equalsInput(second)
}

func TestRunPlansAgainIfTheInventoryChangesBeforeItsLock(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	rival := s.rival()
	s.tap.Intercept(before(isWriteOf("shop"), func() { rival.apply(web, deployment("between", "profile: observe")) }))
	s.did(s.apply(api), "created api-deployment", "pruned web-deployment", "pruned between-deployment")
}

func TestLockIsRenewedAndItsWaitIsBounded(t *testing.T) {
	s := newSite(t)
	rival := s.rival()
	s.tap.Intercept(before(isWriteOf("web-deployment"), func() {
		expires := s.inventory().Annotations["vpagen.dev/lock-expires"]
		rival.refused(applier.Options{Timeout: time.Millisecond}, s.render(api), "is still locked by")
		testtools.Eventually(t, "the lock is renewed", func() bool { return s.inventory().Annotations["vpagen.dev/lock-expires"] != expires })
	}))
	s.apply(web)
	s.equalsInput([]string{web})
}

func TestRunThatLostTheLockCannotWriteTheRecord(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	rival := s.rival()
	rival.tap.Intercept(later(20 * time.Second))
	winner := []string{web, api, deployment("new", "profile: observe")}
	s.tap.Intercept(before(isWriteOf("web-deployment"), func() { rival.apply(winner...) }))
	s.refused(applier.Options{}, s.render(webOut, api), "lost the inventory's lock")
	rival.apply(winner...)
	s.equalsInput(winner)
}

func TestInterruptReleasesTheLock(t *testing.T) {
	s := newSite(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.tap.Intercept(before(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "autoscalers/") }, interrupt))
	input := fleet(40, "profile: observe")
	result, err := s.Apply(ctx, applier.FromBytes("input", []byte(s.render(input...))), applier.Options{Inventory: "shop"})
	if made := len(s.vpas()); !errors.Is(err, context.Canceled) || made == len(input) || made != result.Count(applier.Created) {
		t.Errorf("%d were made, %d reported, and the error is %v", made, result.Count(applier.Created), err)
	}
	expect(t, "the lock's holder", s.inventory().Annotations["vpagen.dev/lock-holder"], "")
	expect(t, "pruned by the next run", s.applyWith(applier.Options{AllowMassPrune: true}, web).Count(applier.Pruned), result.Count(applier.Created))
}

func TestRunThatLostTheLockPrunesNothing(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	uid, rival := s.vpa("web-deployment").UID, s.rival()
	rival.tap.Intercept(later(20 * time.Second))
	s.tap.Intercept(before(isWriteOf("api-deployment"), func() { rival.apply(web, api) }))
	s.refused(applier.Options{}, s.render(webOut, api), "lost the inventory's lock")
	s.equalsInput([]string{web, api})
	expect(t, "UID", s.vpa("web-deployment").UID, uid)
}
