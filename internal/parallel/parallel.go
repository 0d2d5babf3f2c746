// Package parallel runs the iterations of a loop on several goroutines.
package parallel

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Each calls do for 0 to n-1, at most workers at a time, and waits for all. The calls start in order.
func Each(n, workers int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // no call fails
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
