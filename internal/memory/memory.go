// Package memory stops work that needs more memory than a limit. The parser's limits refuse most such input in
// advance, but cannot foresee all that kustomize makes of it.
package memory

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// defaultLimit is where the collector starts to work harder. A quarter more ends the work, at about 1.4 GB.
const defaultLimit = 1050 << 20

var process struct {
	sync.Mutex
	enforced bool
	watches  int
}

// Enforce turns Watch on. The limit is on the whole process, so only a main package should call this.
func Enforce() {
	process.Lock()
	defer process.Unlock()
	process.enforced = true
}

// Watch returns a context that ends, with an error that names the limit, if the process passes that before stop is
// called. It samples, so one large allocation can overshoot. GOMEMLIMIT sets another limit.
func Watch(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	process.Lock()
	defer process.Unlock()
	if !process.enforced {
		return ctx, func() { cancel(nil) }
	}
	process.watches++
	pace(defaultLimit)
	// A low GOMEMLIMIT is often set only to pace the collector.
	ceiling := uint64(max(debug.SetMemoryLimit(-1), defaultLimit)) / 4 * 5
	go func() {
		if awaitExcess(ctx, ceiling) {
			cancel(fmt.Errorf("the input needs more memory than the limit of %d MiB; "+
				"render it in parts, or set GOMEMLIMIT higher, as in GOMEMLIMIT=4GiB", ceiling>>20))
		}
	}()
	return ctx, func() {
		cancel(nil)
		process.Lock()
		defer process.Unlock()
		process.watches--
		if process.watches == 0 {
			pace(math.MaxInt64)
		}
	}
}

func pace(limit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
}

// awaitExcess returns false if the context ends first.
func awaitExcess(ctx context.Context, ceiling uint64) bool {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	for ticks := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-ticks {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > ceiling {
			return true
		}
	}
	return false
}
