// Package parallel runs the iterations of a loop on several goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1, at most workers at a time, and waits for all. They are handed out in order.
// A worker takes many, since a new goroutine for each would have to grow its stack again.
func Each(n, workers int, do func(i int)) {
	var group sync.WaitGroup
	var taken atomic.Int64
	for range min(n, workers) {
		group.Go(func() {
			for i := taken.Add(1) - 1; i < int64(n); i = taken.Add(1) - 1 {
				do(int(i))
			}
		})
	}
	group.Wait()
}

// Compute is Each with one worker for each CPU.
func Compute(n int, do func(i int)) {
	Each(n, runtime.GOMAXPROCS(0), do)
}

// Await returns what work returns, or the context's cause as soon as that ends. It is for work that takes no
// context and leaves nothing behind, such as a read of stdin or a long computation, which then runs on unobserved.
func Await[T any](ctx context.Context, work func() (T, error)) (value T, err error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return value, context.Cause(ctx)
	}
	return result, err
}
