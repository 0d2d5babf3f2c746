package cli

import (
	"context"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/vpagen/vpagen/internal/cli/output"
)

// defaultMemoryLimit is where the collector starts to work harder. A quarter more ends the run, at about 1.4 GB.
const defaultMemoryLimit = 1050 << 20

// LimitMemory ends the process with an error once it needs more memory than the limit, until stop is called.
// The parser's limits refuse most such input in advance, but cannot foresee all that kustomize makes of it.
// It samples, so one large allocation can overshoot. GOMEMLIMIT sets another limit.
func LimitMemory(stderr io.Writer) (stop func()) {
	before := debug.SetMemoryLimit(-1)
	limit := before
	if os.Getenv("GOMEMLIMIT") == "" {
		limit = defaultMemoryLimit
		debug.SetMemoryLimit(limit)
	}
	// A low GOMEMLIMIT is often set only to pace the collector.
	ceiling := uint64(max(limit, defaultMemoryLimit)) / 4 * 5
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		ticker := time.NewTicker(5 * time.Millisecond)
		defer ticker.Stop()
		samples := []metrics.Sample{
			{Name: "/memory/classes/total:bytes"},
			{Name: "/memory/classes/heap/released:bytes"},
		}
		for range ticker.C {
			if ctx.Err() != nil {
				return
			}
			metrics.Read(samples)
			if samples[0].Value.Uint64()-samples[1].Value.Uint64() > ceiling {
				output.Printf(stderr, "error: the input needs more memory than the limit of %d MiB; "+
					"render it in parts, or set GOMEMLIMIT higher, as in GOMEMLIMIT=4GiB\n", ceiling>>20)
				os.Exit(StatusFailure)
			}
		}
	}()
	return func() {
		cancel()
		debug.SetMemoryLimit(before)
	}
}
