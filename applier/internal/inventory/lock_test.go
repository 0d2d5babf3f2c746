package inventory

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// A process that wakes from a suspension may write before its timer has fired. So these locks age with no timer.
func TestNoWriteLandsOnALockThatMayHaveExpired(t *testing.T) {
	t.Parallel()
	const (
		beforeWrite     = "before the write"
		whileConnecting = "while the write waits for a connection"
		beforeRetry     = "before a retry"
	)
	for _, expires := range []string{beforeWrite, whileConnecting, beforeRetry} {
		t.Run(expires, func(t *testing.T) {
			t.Parallel()
			var tap testcluster.Tap
			store := smallShards(t, &tap, testcluster.Shared(t).Namespace(t))
			l := lock(t, store)
			defer l.stopRenewing()
			age := func() { l.renewed.Store(new(time.Now().Add(-renewDeadline))) }
			tries := 0
			tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if strings.HasSuffix(r.URL.Path, "/shop") {
					return nil, errors.New("a renewal would make the lock fresh again")
				}
				age()
				tries++
				if expires == beforeRetry && tries == 1 {
					return nil, io.ErrUnexpectedEOF
				}
				return next.RoundTrip(r)
			})
			if expires == beforeWrite {
				age()
			}

			late := corev1.ConfigMap{TypeMeta: configMapType, ObjectMeta: metav1.ObjectMeta{Name: "late"}}
			in := cluster.ConfigMaps.At(store.Namespace, "")
			_, err := cluster.Create[corev1.ConfigMap](l.Held(), store.client, in, late, cluster.ForReal)
			if !errors.Is(err, errLockLost) {
				t.Errorf("the error is %v", err)
			}
			if stored := len(configMaps(t, store.Namespace)); stored != 1 {
				t.Errorf("there are %d ConfigMaps, want only the inventory", stored)
			}
		})
	}
}
