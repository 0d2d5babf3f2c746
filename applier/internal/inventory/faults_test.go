package inventory

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// smallShards returns a store that needs several shards for a few dozen VPAs.
func smallShards(t *testing.T, tap *testcluster.Tap, namespace string) *Store {
	t.Helper()
	c, err := cluster.New(tap.Wrap(testcluster.Shared(t).Config))
	must(t, err)
	store, err := NewStore(c, namespace, "shop")
	must(t, err)
	store.shardBytes = 400
	return store
}

func lock(t *testing.T, store *Store) *Lock {
	t.Helper()
	state, err := store.Read(t.Context())
	must(t, err)
	l, err := store.Lock(t.Context(), state, Applied)
	must(t, err)
	return l
}

// expectTidy expects one of the records, and no shard that it does not use.
func expectTidy(t *testing.T, store *Store, one, other vpa.Record) {
	t.Helper()
	state, err := store.Read(t.Context())
	must(t, err)
	if !state.Record.Equal(one) && !state.Record.Equal(other) {
		t.Errorf("the record has %d entries", len(state.Record))
	}
	if left := strconv.Itoa(len(configMaps(t, store.Namespace)) - 1); left != state.parent.Data[shardsKey] {
		t.Errorf("there are %s shards, and the record uses %s", left, state.parent.Data[shardsKey])
	}
}

func fail(r *http.Request, next http.RoundTripper, serverActs bool) (*http.Response, error) {
	if serverActs {
		if response, err := next.RoundTrip(r); err == nil {
			_ = response.Body.Close()
		}
	}
	return nil, errors.New("the line was cut")
}

// cutAt fails the nth request and all after it.
func cutAt(n int32, serverActs bool) testcluster.Interceptor {
	var count atomic.Int32
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if at := count.Add(1); at >= n {
			return fail(r, next, serverActs && at == n)
		}
		return next.RoundTrip(r)
	}
}

func TestShardedWriteCutAtEveryRequest(t *testing.T) {
	t.Parallel()
	old, next := recordOf(25), recordOf(26)
	for _, serverActs := range []bool{false, true} {
		t.Run(fmt.Sprint("acted=", serverActs), func(t *testing.T) {
			t.Parallel()
			for n, wasCut := int32(1), true; wasCut; n++ {
				var tap testcluster.Tap
				namespace := testcluster.Shared(t).Namespace(t)
				successor := smallShards(t, &testcluster.Tap{}, namespace)
				write(t, successor, old)
				l := lock(t, smallShards(t, &tap, namespace))
				tap.Intercept(cutAt(n, serverActs))
				wasCut = errors.Join(l.Write(t.Context(), next), l.Release(t.Context())) != nil
				if !wasCut && n < 8 {
					t.Errorf("the write took only %d requests", n-1)
				}
				must(t, lock(t, successor).Release(t.Context()))
				expectTidy(t, successor, old, next)
			}
		})
	}
}

func TestFailedWriteLeavesNoShardBehind(t *testing.T) {
	t.Parallel()
	for _, serverActs := range []bool{false, true} {
		var tap testcluster.Tap
		store := smallShards(t, &tap, testcluster.Shared(t).Namespace(t))
		large := recordOf(25)
		l := lock(t, store)
		tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/shop") && r.ContentLength > int64(store.shardBytes) {
				return fail(r, next, serverActs)
			}
			return next.RoundTrip(r)
		})
		if l.Write(t.Context(), large) == nil {
			t.Error("the write of the parent did not fail")
		}
		must(t, l.Release(t.Context()))
		expectTidy(t, store, vpa.Record{}, large)
	}
}

// A process that was suspended does not know that its lock has expired.
func TestRunThatLostTheLockSweepsNoShardOfItsSuccessor(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Shared(t).Namespace(t)
	next := recordOf(26)
	sleeper := lock(t, smallShards(t, &testcluster.Tap{}, namespace))
	must(t, sleeper.Write(t.Context(), recordOf(25)))
	successor := smallShards(t, &testcluster.Tap{}, namespace)
	write(t, successor, next)
	must(t, sleeper.Release(t.Context()))
	expectTidy(t, successor, next, next)
}
