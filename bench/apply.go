package main

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func (b *bench) apply() {
	b.onCluster(func(s site) {
		s.emptyTenant(50).kubectlApply() // so that neither side pays for a cold server
		var ourLast, theirLast tenant
		ours, theirs := inTurn(3,
			func() sample { ourLast = s.newTenant(1000); return ourLast.vpactlApply("created") },
			func() sample { theirLast = s.emptyTenant(1000); return theirLast.kubectlApply() })
		asFast("apply 1,000 new VPAs", ours.time, theirs.time, 1.8)
		ours, theirs = inTurn(5, func() sample { return ourLast.vpactlApply("unchanged") }, theirLast.kubectlApply)
		asFast("apply 1,000 unchanged VPAs", ours.time, theirs.time, 10)

		var tap testcluster.Tap
		must(must(applier.New(tap.Wrap(s.Config), ourLast.namespace)).Apply(s.ctx, applier.FromPaths(nil, ourLast.vpas), applier.Options{Inventory: "fleet"}))
		requests := tap.Take()
		within("… requests", len(requests), 20)
		within("… writes", len(slices.DeleteFunc(requests, func(r string) bool { return strings.HasPrefix(r, "GET") })), 0)
	})
}

func (b *bench) scale() {
	b.onCluster(func(s site) {
		within("watch --live, 10,000 workloads: peak memory", s.newTenant(10_000).meetLive().peak, 200)
	})
	b.onCluster(func(s site) {
		// One short run can fall between two of the server's garbage collections, so the tenth is the mean of several.
		const runs = 6
		var small tenant
		var tenth, whole sample
		large := s.newTenant(10_000)
		for i := range runs {
			if i == runs/2 {
				whole = large.vpactlApply("created")
			}
			small = s.newTenant(1000)
			one := small.vpactlApply("created")
			tenth = sample{tenth.time + one.time/runs, tenth.peak + one.peak/runs}
		}
		tenfold("apply 10,000 new VPAs", whole, tenth)
		ours, baseline := inTurn(3, func() sample { return large.vpactlApply("unchanged") }, func() sample { return small.vpactlApply("unchanged") })
		tenfold("apply 10,000 unchanged VPAs", ours, baseline)
		large.recommend()
		small.recommend()
		ours, baseline = inTurn(3, large.report, small.report)
		tenfold("report on 10,000 VPAs", ours, baseline)
	})
}

func (t tenant) vpa(i int) *vpav1.VerticalPodAutoscaler {
	v := &vpav1.VerticalPodAutoscaler{}
	v.Namespace, v.Name = t.namespace, fmt.Sprintf("service-%d-deployment", i)
	return v
}

func (t tenant) recommend() {
	parallel.Each(t.size, cluster.Workers, func(i int) {
		status := fmt.Appendf(nil, `{"status":{"recommendation":{"containerRecommendations":[{"containerName":"app",
			"target":{"cpu":"%dm","memory":"200Mi"},"lowerBound":{"cpu":"10m","memory":"150Mi"},"upperBound":{"cpu":"400m","memory":"250Mi"}}]}}}`, 20+i%300)
		check(t.Client.Status().Patch(t.ctx, t.vpa(i), client.RawPatch(types.MergePatchType, status)))
	})
}

func (t tenant) report() sample {
	return t.run("", `"service-1-deployment"`, 1, t.vpactl, t.flags("report", "-o", "json")...)
}
