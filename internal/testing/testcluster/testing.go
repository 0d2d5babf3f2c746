package testcluster

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

var shared struct {
	sync.Once
	cluster *Cluster
	err     error
}

// Shared returns the one cluster of a test binary, which has VPA's webhook.
// It starts on first use, and the package's TestMain must call Main.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	needServers(t)
	shared.Do(func() { shared.cluster, shared.err = Start(Options{Webhook: true}) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

func needServers(t testing.TB) {
	t.Helper()
	testtools.Need(t, "etcd")
	testtools.Need(t, "kube-apiserver")
}

// Main runs a package's tests, then stops the shared cluster.
func Main(m *testing.M) {
	status := m.Run()
	if shared.cluster != nil {
		if err := shared.cluster.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// Own starts a cluster for one test, and stops it when the test ends.
func Own(t testing.TB, options Options) *Cluster {
	t.Helper()
	needServers(t)
	c, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Namespace creates a namespace that no other test uses.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	if err := c.Client.Create(t.Context(), namespace); err != nil {
		t.Fatal(err)
	}
	return namespace.Name
}

// Apply applies YAML under a field manager of the test's. Objects with no namespace go into the one given.
func (c *Cluster) Apply(t testing.TB, namespace, text string) {
	t.Helper()
	documents, err := manifest.Reader{Keep: func(*kube.Object) bool { return true }}.Read("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range manifest.Items(documents) {
		var u unstructured.Unstructured
		if err := yaml.Decode(item.Node, &u); err != nil {
			t.Fatal(err)
		}
		if namespaced, _ := c.Client.IsObjectNamespaced(&u); namespaced && item.Namespace == "" {
			u.SetNamespace(namespace)
		}
		configuration := client.ApplyConfigurationFromUnstructured(&u)
		err := c.Client.Apply(t.Context(), configuration, client.FieldOwner("test"), client.ForceOwnership)
		if err != nil {
			t.Fatalf("applying %s: %v", item.Ref, err)
		}
	}
}

// Command returns a command that talks to the cluster as its administrator.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig)
	return cmd
}
