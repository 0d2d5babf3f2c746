package watch_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/applier/watch"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

var (
	deployment = testcluster.Deployment
	web        = deployment("web", "profile: balanced")
	// The canary's VPA is tampered with to learn that the watcher has seen all that came before.
	canary = deployment("canary", "profile: observe")
)

const inPlace = vpav1.UpdateModeInPlaceOrRecreate

// A fixture is one test's namespace, and a watcher that holds only the rights of a folder under deploy/.
type fixture struct {
	*testing.T
	cluster   *testcluster.Cluster
	namespace string
	applier   *applier.Applier
	options   watch.Options
	account   *rest.Config
	tap       testcluster.Tap
	log       testcluster.Output
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return fixtureIn(t, testcluster.Shared(t))
}

func fixtureIn(t *testing.T, cluster *testcluster.Cluster) *fixture {
	f := &fixture{T: t, cluster: cluster, namespace: cluster.Namespace(t)}
	var err error
	f.applier, err = applier.New(cluster.Config, f.namespace)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// deploy sets the watcher up as a folder under deploy/ does.
func (f *fixture) deploy(folder string) {
	f.account = f.tap.Wrap(f.cluster.Deploy(f, folder, f.namespace, "vpactl-watch"))
	f.options = watch.Options{
		Namespace: f.namespace,
		Inventory: "shop",
		Live:      strings.Contains(folder, "live"),
		Logger:    slog.New(slog.NewTextHandler(&f.log, nil)),
	}
	if strings.HasSuffix(folder, "namespaced") {
		f.options.WatchNamespaces = []string{f.namespace}
	}
	f.Cleanup(func() {
		if strings.Contains(f.log.String(), "is forbidden: User") {
			f.Error("the shipped role lacks a right")
		}
		if f.Failed() {
			f.Log(f.log.String())
		}
	})
}

func (f *fixture) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(f.Context()))
	ended := make(chan error)
	go func() { ended <- watch.Run(ctx, f.account, f.options) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			f.Errorf("the watcher failed: %v", err)
		}
	})
	f.Cleanup(stop)
	return stop
}

func (f *fixture) configure(body string) {
	if f.options.ConfigFile == "" {
		f.options.ConfigFile = filepath.Join(f.TempDir(), "vpagen.yaml")
	}
	f.must(os.WriteFile(f.options.ConfigFile, []byte(body), 0o600))
}

// put puts objects into the cluster.
func (f *fixture) put(documents ...string) {
	f.Helper()
	f.cluster.Apply(f, f.namespace, strings.Join(documents, ""))
}

// source renders the documents.
func source(documents ...string) applier.Source {
	rendered, _ := krm.Run([]byte(strings.Join(documents, "")), krm.Options{})
	return applier.FromBytes("input", rendered)
}

// apply renders and applies, as a pipeline would.
func (f *fixture) apply(documents ...string) applier.Result {
	f.Helper()
	options := applier.Options{Inventory: "shop", AllowMassPrune: true}
	result, err := f.applier.Apply(f.Context(), source(documents...), options)
	f.must(err)
	return result
}

func (f *fixture) vpa(name string) *vpav1.VerticalPodAutoscaler {
	f.Helper()
	return f.cluster.VPA(f, f.namespace, name)
}

func (f *fixture) patch(name, patch string) {
	f.Helper()
	f.cluster.PatchVPA(f, f.namespace, name, "someone", patch)
}

func (f *fixture) workload(name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}}
}

func (f *fixture) patchWorkload(name, patch string) {
	f.Helper()
	f.must(f.cluster.Client.Patch(f.Context(), f.workload(name), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// mode returns "" for a VPA that does not exist.
func (f *fixture) mode(name string) vpav1.UpdateMode {
	f.Helper()
	if vpa := f.vpa(name); vpa != nil {
		return *vpa.Spec.UpdatePolicy.UpdateMode
	}
	return ""
}

func (f *fixture) awaitMode(name string, mode vpav1.UpdateMode) {
	f.Helper()
	testtools.Eventually(f, name+" has mode \""+string(mode)+`"`, func() bool { return f.mode(name) == mode })
}

func (f *fixture) hasMode(name string, mode vpav1.UpdateMode) {
	f.Helper()
	if got := f.mode(name); got != mode {
		f.Errorf("%s has mode %q, not %q", name, got, mode)
	}
}

// settle returns once the watcher has made two whole passes since the call.
func (f *fixture) settle() {
	f.Helper()
	f.awaitMode("canary-deployment", "Off")
	for range 2 {
		f.patch("canary-deployment", `{"spec":{"updatePolicy":{"updateMode":"Initial"}}}`)
		f.awaitMode("canary-deployment", "Off")
	}
}

// quietly expects that what happens in do makes the watcher write nothing.
func (f *fixture) quietly(do func()) {
	f.Helper()
	f.settle()
	f.tap.Take()
	events := len(f.events(""))
	do()
	f.settle()
	writes := slices.DeleteFunc(f.tap.TakeWrites(), func(write string) bool {
		return strings.HasSuffix(write, "/canary-deployment") || strings.HasSuffix(write, "/events")
	})
	if now := f.events(""); len(writes) > 0 || len(now) != events {
		f.Errorf("unexpected writes %q, or events among %q", writes, now)
	}
}

// events returns the events with a reason, or all, but none of the canary's.
func (f *fixture) events(reason string) (found []string) {
	f.Helper()
	var list corev1.EventList
	f.must(f.cluster.Client.List(f.Context(), &list, client.InNamespace(f.namespace)))
	for _, e := range list.Items {
		about := e.InvolvedObject
		if (reason == "" || e.Reason == reason) && about.Name != "canary" && about.Kind != "VerticalPodAutoscaler" {
			found = append(found, e.Type+" "+about.Kind+" "+about.Name+": "+e.Message)
		}
	}
	return found
}

func (f *fixture) awaitEvent(reason, words string) {
	f.Helper()
	testtools.Eventually(f, "an event "+reason+" says "+words, func() bool {
		return strings.Contains(strings.Join(f.events(reason), "\n"), words)
	})
}

func (f *fixture) awaitLog(words string) {
	f.Helper()
	testtools.Eventually(f, "the log says "+words, func() bool { return strings.Contains(f.log.String(), words) })
}

func (f *fixture) awaitServed(group, kind string) {
	f.Helper()
	testtools.Eventually(f, kind+" is served", func() bool {
		_, err := f.cluster.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err == nil
	})
}
