package source

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vpagen/vpagen/internal/parallel"
)

// The clock is synctest's, so this measures no real time.
func TestAServerThatHangsCostsOneTimeOut(t *testing.T) {
	for _, givesUpAfter := range []time.Duration{30 * time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			hang := func(ctx context.Context) error {
				select {
				case <-ctx.Done():
				case <-time.After(givesUpAfter):
				}
				return errors.New("no answer")
			}
			WithRun(t.Context(), func(run *Run) {
				began := time.Now()
				parallel.Each(12, 4, func(i int) {
					err := run.Download(fmt.Sprint("oci://slow.example/chart", i), DownloadTimeout, hang)
					if !errors.Is(err, ErrHangs) {
						t.Errorf("chart %d: %v", i, err)
					}
				})
				if took := time.Since(began); took != min(givesUpAfter, DownloadTimeout) {
					t.Errorf("it took %v", took)
				}
				if err := run.Download("https://other.example", time.Second, func(context.Context) error {
					return nil
				}); err != nil {
					t.Errorf("another server: %v", err)
				}
			})
		})
	}
}
