// Command bench measures vpagen and vpactl beside their baselines, and prints the ratios.
// Arguments choose among the parts: render, kustomize, charts, rightsize, prometheus, dumps, apply, watch, scale and
// policy.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A bench holds what the parts share.
type bench struct {
	ctx                                      context.Context
	folder                                   string
	vpagen, vpactl, baseline, meter, kubectl string
}

// must ends the benchmark through its deferred calls, which stop its servers.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{
		ctx:      ctx,
		folder:   must(os.MkdirTemp("", "bench-")),
		vpagen:   must(testtools.Build("./cmd/vpagen")),
		vpactl:   must(testtools.Build("./cmd/vpactl")),
		baseline: must(testtools.Build("./bench/baseline")),
		meter:    must(testtools.Build("./bench/meter")),
		kubectl:  must(testtools.Find("kubectl")),
	}
	defer func() { check(os.RemoveAll(b.folder)) }()
	fmt.Printf("%s, %s/%s, %d CPUs\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Print("| work | ours | baseline | ratio | spread |\n|---|---|---|---|---|\n")
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"render", b.render}, {"kustomize", b.kustomize}, {"charts", b.charts}, {"rightsize", b.rightsize},
		{"prometheus", b.prometheus}, {"dumps", b.dumps}, {"apply", b.apply}, {"watch", b.watch}, {"scale", b.scale},
		{"policy", b.policy},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			part.run()
		}
	}
}
