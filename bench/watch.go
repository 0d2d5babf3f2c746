package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (b *bench) watch() {
	b.onCluster(func(s server) {
		s.warmUp()
		compare(3,
			func() sample { return s.newTenant(1000).catchUpLive() },
			func() sample { return s.emptyTenant(1000).kubectlApply() },
		).printTime("watch --live starts on 1,000 workloads")

		t := s.newTenant(1000)
		t.vpactlApply("created")
		bare := s.emptyTenant(1000)
		bare.kubectlApply()
		stop := t.startWatcher("--inventory", "fleet")
		defer stop()
		events := t.follow()
		defer events.Stop()
		t.revert(events, 0) // the first waits for the caches
		var reverted, edited int
		compare(101,
			func() sample {
				reverted += 4
				return t.revert(events, reverted)
			},
			func() sample {
				edited += 4
				return bare.edit(edited)
			},
		).printTime("watch reverts an edit, among 1,000 VPAs")
	})
}

func (t tenant) startWatcher(args ...string) (stop func() megabytes) {
	args = append([]string{
		"watch", "--watch-namespace", t.namespace, "--metrics-bind-address", "0", "--health-probe-bind-address", "0",
	}, args...)
	cmd := t.command(t.vpactl, t.flags(args...)...)
	check(cmd.Start())
	return func() megabytes {
		check(errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()))
		return sampleOf(cmd).peak
	}
}

// follow watches the namespace's VPAs from now on.
func (t tenant) follow() watch.Interface {
	var now vpav1.VerticalPodAutoscalerList
	check(t.Client.List(t.ctx, &now, client.InNamespace(t.namespace), client.Limit(1)))
	fromNow := &metav1.ListOptions{ResourceVersion: now.ResourceVersion}
	return must(t.Client.Watch(t.ctx, &now, &client.ListOptions{Namespace: t.namespace, Raw: fromNow}))
}

func next(events watch.Interface) *vpav1.VerticalPodAutoscaler {
	vpa, ok := (<-events.ResultChan()).Object.(*vpav1.VerticalPodAutoscaler)
	if !ok {
		check(errors.New("the watch of VPAs ended"))
	}
	return vpa
}

// catchUpLive times a live watcher from its start until each workload has its VPA.
// Its peak memory includes rendering the namespace again, and recording a change.
func (t tenant) catchUpLive() (s sample) {
	events := t.follow()
	defer events.Stop()
	began := time.Now()
	stop := t.startWatcher("--inventory", "live", "--live")
	defer func() { s.peak = stop() }()
	for seen := map[string]bool{}; len(seen) < t.size; {
		seen[next(events).Name] = true
	}
	s.time = since(began)
	patch := mergePatch(`{"metadata":{"annotations":{"vpagen.dev/update-mode":"Recreate"}}}`)
	for i := range 3 {
		name := metav1.ObjectMeta{Namespace: t.namespace, Name: fmt.Sprint("service-", i)}
		check(t.Client.Patch(t.ctx, &appsv1.Deployment{ObjectMeta: name}, patch))
		next(events)
	}
	return s
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

// edit times one bare patch.
func (t tenant) edit(i int) sample {
	time.Sleep(20 * time.Millisecond) // for the server to be idle again
	began := time.Now()
	check(t.Client.Patch(t.ctx, t.vpa(i), mergePatch(`{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)))
	return sample{time: since(began)}
}

// revert times an edit from when it is sent until the restored VPA is seen.
func (t tenant) revert(events watch.Interface, i int) sample {
	patch := t.edit(i)
	began := time.Now()
	for {
		if *next(events).Spec.UpdatePolicy.UpdateMode != vpav1.UpdateModeRecreate {
			return sample{time: patch.time + since(began)}
		}
	}
}
