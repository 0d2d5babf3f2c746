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
	b.againstRawRequests(24)
	b.onCluster(func(s server) {
		s.warmUp()
		var ours, kubectls tenant
		compare(5,
			func() sample {
				ours = s.newTenant(1000)
				return ours.vpactlApply("created")
			},
			func() sample {
				kubectls = s.emptyTenant(1000)
				return kubectls.kubectlApply()
			}).printTime("… against kubectl")
		compare(5, ours.reapply, kubectls.kubectlApply).printTime("apply 1,000 unchanged VPAs")
		ours.printRequests()
	})
}

// againstRawRequests has a new server for each round, so that no round pays for the objects of earlier ones.
func (b *bench) againstRawRequests(rounds int) {
	r := make(race, 4)
	for range rounds {
		b.onCluster(func(s server) {
			s.warmUp()
			ours := s.newTenant(1000)
			plain := s.newTenant(1000)
			tuned := s.newTenant(1000)
			unowned := s.emptyTenant(1000)
			r.round(
				func() sample { return ours.vpactlApply("created") },
				func() sample { return plain.rawApply(plain.ownedVPAs(), plainApply) },
				func() sample { return tuned.rawApply(tuned.ownedVPAs(), tunedApply) },
				func() sample { return unowned.rawApply(unowned.renderedVPAs(), plainApply) })
		})
	}
	comparison{r[0], r[1]}.printTime("apply 1,000 new VPAs, against raw requests")
	comparison{r[0], r[2]}.printTime("… against raw requests with no second parse")
	comparison{r[0], r[3]}.printTime("… against raw requests with no owners")
}

// warmUp spares the first program that is timed a cold server.
func (s server) warmUp() {
	t := s.emptyTenant(200)
	t.rawApply(t.renderedVPAs(), plainApply)
}

func (t tenant) reapply() sample { return t.vpactlApply("unchanged") }

func (t tenant) printRequests() {
	var tap testcluster.Tap
	tapped := must(applier.New(tap.Wrap(t.Config), t.namespace))
	must(tapped.Apply(t.ctx, applier.FromPaths(nil, t.vpas), applier.Options{Inventory: "fleet"}))
	requests := tap.Take()
	printAlone("… requests", len(requests))
	writes := slices.DeleteFunc(requests, func(request string) bool { return strings.HasPrefix(request, "GET") })
	printAlone("… writes", len(writes))
}

func (b *bench) scale() {
	b.onCluster(func(s server) {
		printAlone("watch --live, 10,000 workloads: peak memory", s.newTenant(10_000).catchUpLive().peak)
	})
	b.onCluster(func(s server) {
		// One short run can miss the server's garbage collections, so the tenth is the mean of several.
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
			tenth = sample{time: tenth.time + one.time/runs, peak: tenth.peak + one.peak/runs}
		}
		comparison{series{whole}, series{tenth}}.printTimeAndMemory("apply 10,000 new VPAs, against a tenth")
		compare(5, large.reapply, small.reapply).printTimeAndMemory("apply 10,000 unchanged VPAs, against a tenth")
		large.recommend()
		small.recommend()
		compare(5, large.report, small.report).printTimeAndMemory("report on 10,000 VPAs, against a tenth")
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
			"target":{"cpu":"%dm","memory":"200Mi"},
			"lowerBound":{"cpu":"10m","memory":"150Mi"},
			"upperBound":{"cpu":"400m","memory":"250Mi"}}]}}}`, 20+i%300)
		check(t.Client.Status().Patch(t.ctx, t.vpa(i), client.RawPatch(types.MergePatchType, status)))
	})
}

func (t tenant) report() sample {
	return t.run("", `"service-1-deployment"`, 1, t.vpactl, t.flags("report", "-o", "json")...)
}
