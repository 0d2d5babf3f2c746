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

// A site is one test's namespace, and a watcher that holds only the rights of a folder under deploy/.
type site struct {
	*testing.T
	cluster   *testcluster.Cluster
	namespace string
	applier   *applier.Applier
	options   watch.Options
	account   *rest.Config
	tap       testcluster.Tap
	log       testcluster.Output
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteIn(t, testcluster.Shared(t))
}

func siteIn(t *testing.T, cluster *testcluster.Cluster) *site {
	s := &site{T: t, cluster: cluster, namespace: cluster.Namespace(t)}
	var err error
	s.applier, err = applier.New(cluster.Config, s.namespace)
	s.must(err)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// deploy sets the watcher up as a folder under deploy/ does.
func (s *site) deploy(folder string) {
	s.account = s.tap.Wrap(s.cluster.Deploy(s, folder, s.namespace, "vpactl-watch"))
	s.options = watch.Options{
		Namespace: s.namespace, Inventory: "shop", Live: strings.Contains(folder, "live"), Logger: slog.New(slog.NewTextHandler(&s.log, nil)),
	}
	if strings.HasSuffix(folder, "namespaced") {
		s.options.WatchNamespaces = []string{s.namespace}
	}
	s.Cleanup(func() {
		if strings.Contains(s.log.String(), "is forbidden: User") {
			s.Error("the shipped role lacks a right")
		}
		if s.Failed() {
			s.Log(s.log.String())
		}
	})
}

func (s *site) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.Context()))
	ended := make(chan error)
	go func() { ended <- watch.Run(ctx, s.account, s.options) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.Errorf("the watcher failed: %v", err)
		}
	})
	s.Cleanup(stop)
	return stop
}

func (s *site) configure(body string) {
	if s.options.ConfigFile == "" {
		s.options.ConfigFile = filepath.Join(s.TempDir(), "vpagen.yaml")
	}
	s.must(os.WriteFile(s.options.ConfigFile, []byte(body), 0o600))
}

// put puts objects into the cluster.
func (s *site) put(documents ...string) {
	s.Helper()
	s.cluster.Apply(s, s.namespace, strings.Join(documents, ""))
}

// apply renders and applies, as a pipeline would.
func (s *site) apply(documents ...string) applier.Result {
	s.Helper()
	rendered, _ := krm.Run([]byte(strings.Join(documents, "")), krm.Options{})
	result, err := s.applier.Apply(s.Context(), applier.FromBytes("input", rendered), applier.Options{Inventory: "shop", AllowMassPrune: true})
	s.must(err)
	return result
}

func (s *site) vpa(name string) *vpav1.VerticalPodAutoscaler {
	s.Helper()
	return s.cluster.VPA(s, s.namespace, name)
}

func (s *site) patch(name, patch string) {
	s.Helper()
	s.cluster.PatchVPA(s, s.namespace, name, "someone", patch)
}

func (s *site) workload(name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
}

func (s *site) patchWorkload(name, patch string) {
	s.Helper()
	s.must(s.cluster.Client.Patch(s.Context(), s.workload(name), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// mode returns "" for a VPA that does not exist.
func (s *site) mode(name string) vpav1.UpdateMode {
	s.Helper()
	if vpa := s.vpa(name); vpa != nil {
		return *vpa.Spec.UpdatePolicy.UpdateMode
	}
	return ""
}

func (s *site) awaitMode(name string, mode vpav1.UpdateMode) {
	s.Helper()
	testtools.Eventually(s, name+" has mode \""+string(mode)+`"`, func() bool { return s.mode(name) == mode })
}

func (s *site) hasMode(name string, mode vpav1.UpdateMode) {
	s.Helper()
	if got := s.mode(name); got != mode {
		s.Errorf("%s has mode %q, not %q", name, got, mode)
	}
}

// settle returns once the watcher has made two whole passes since the call.
func (s *site) settle() {
	s.Helper()
	s.awaitMode("canary-deployment", "Off")
	for range 2 {
		s.patch("canary-deployment", `{"spec":{"updatePolicy":{"updateMode":"Initial"}}}`)
		s.awaitMode("canary-deployment", "Off")
	}
}

// quietly expects that what happens in do makes the watcher write nothing.
func (s *site) quietly(do func()) {
	s.Helper()
	s.settle()
	s.tap.Take()
	events := len(s.events(""))
	do()
	s.settle()
	writes := slices.DeleteFunc(s.tap.TakeWrites(), func(write string) bool {
		return strings.HasSuffix(write, "/canary-deployment") || strings.HasSuffix(write, "/events")
	})
	if now := s.events(""); len(writes) > 0 || len(now) != events {
		s.Errorf("unexpected writes %q, or events among %q", writes, now)
	}
}

// events returns the events with a reason, or all, but none of the canary's.
func (s *site) events(reason string) (found []string) {
	s.Helper()
	var list corev1.EventList
	s.must(s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
	for _, e := range list.Items {
		if (reason == "" || e.Reason == reason) && e.InvolvedObject.Name != "canary" && e.InvolvedObject.Kind != "VerticalPodAutoscaler" {
			found = append(found, e.Type+" "+e.InvolvedObject.Kind+" "+e.InvolvedObject.Name+": "+e.Message)
		}
	}
	return found
}

func (s *site) awaitEvent(reason, words string) {
	s.Helper()
	testtools.Eventually(s, "an event "+reason+" says "+words, func() bool { return strings.Contains(strings.Join(s.events(reason), "\n"), words) })
}

func (s *site) awaitLog(words string) {
	s.Helper()
	testtools.Eventually(s, "the log says "+words, func() bool { return strings.Contains(s.log.String(), words) })
}

func (s *site) awaitServed(group, kind string) {
	s.Helper()
	testtools.Eventually(s, kind+" is served", func() bool {
		_, err := s.cluster.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err == nil
	})
}
