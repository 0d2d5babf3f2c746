package applier_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// rival returns a second applier for the same namespace.
func (f *fixture) rival() *fixture {
	rival := *f
	rival.tap = &testcluster.Tap{}
	rival.connect(f.cluster.Config)
	return &rival
}

func TestTwoAppliesAtOnce(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	first := fleet(6, "profile: observe")
	second := []string{api, deployment("w0", "profile: initial")}
	rival := f.rival()
	waiting, finished := make(chan string, 1), make(chan error, 1)
	// The second run starts while the first is in the middle of its writes, which go on once the second waits.
	f.tap.Intercept(before(isWriteOf("w3-deployment"), func() {
		go func() {
			options := applier.Options{Inventory: "shop", Waiting: func(what string) { waiting <- what }}
			_, err := rival.Apply(t.Context(), applier.FromBytes("second", []byte(f.render(second...))), options)
			finished <- err
		}()
		f.contains(<-waiting, "the lock on inventory")
	}))
	f.apply(first...)
	f.must(<-finished)
	f.expectInput(second)
}

func TestRunPlansAgainIfTheInventoryChangesBeforeItsLock(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	rival := f.rival()
	f.tap.Intercept(before(isWriteOf("shop"), func() { rival.apply(web, deployment("between", "profile: observe")) }))
	f.expectChanges(f.apply(api), "created api-deployment", "pruned web-deployment", "pruned between-deployment")
}

func TestLockIsRenewedAndItsWaitIsBounded(t *testing.T) {
	f := newFixture(t)
	rival := f.rival()
	f.tap.Intercept(before(isWriteOf("web-deployment"), func() {
		expires := f.inventory().Annotations["vpagen.dev/lock-expires"]
		rival.refused(applier.Options{Timeout: time.Millisecond}, f.render(api), "is still locked by")
		testtools.Eventually(t, "the lock is renewed", func() bool {
			return f.inventory().Annotations["vpagen.dev/lock-expires"] != expires
		})
	}))
	f.apply(web)
	f.expectInput([]string{web})
}

func TestRunThatLostTheLockCannotWriteTheRecord(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	rival := f.rival()
	rival.tap.Intercept(clockAhead(20 * time.Second))
	winner := []string{web, api, deployment("new", "profile: observe")}
	f.tap.Intercept(before(isWriteOf("web-deployment"), func() { rival.apply(winner...) }))
	f.refused(applier.Options{}, f.render(webOut, api), "lost the inventory's lock")
	rival.apply(winner...)
	f.expectInput(winner)
}

func TestInterruptReleasesTheLock(t *testing.T) {
	f := newFixture(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.tap.Intercept(before(isVPARequest, interrupt))
	input := fleet(40, "profile: observe")
	result, err := f.Apply(ctx, f.source(input...), applier.Options{Inventory: "shop"})
	made, reported := len(f.vpas()), result.Count(applier.Created)
	if !errors.Is(err, context.Canceled) || made == len(input) || made != reported {
		t.Errorf("%d were made, %d reported, and the error is %v", made, reported, err)
	}
	expect(t, "the lock's holder", f.inventory().Annotations["vpagen.dev/lock-holder"], "")
	next := f.applyWith(applier.Options{AllowMassPrune: true}, web)
	expect(t, "pruned by the next run", next.Count(applier.Pruned), reported)
}

func TestRunThatLostTheLockPrunesNothing(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	uid := f.vpa("web-deployment").UID
	rival := f.rival()
	rival.tap.Intercept(clockAhead(20 * time.Second))
	f.tap.Intercept(before(isWriteOf("api-deployment"), func() { rival.apply(web, api) }))
	f.refused(applier.Options{}, f.render(webOut, api), "lost the inventory's lock")
	f.expectInput([]string{web, api})
	expect(t, "UID", f.vpa("web-deployment").UID, uid)
}
