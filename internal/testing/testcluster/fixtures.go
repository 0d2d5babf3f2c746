package testcluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Deployment returns a document with a Deployment of two replicas.
// Each annotation is "key: value", without vpagen.dev/.
func Deployment(name string, annotations ...string) string {
	var lines strings.Builder
	for _, annotation := range annotations {
		lines.WriteString("\n    vpagen.dev/" + annotation)
	}
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  annotations:%[2]s
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers:
      - {name: app, image: app, resources: {requests: {cpu: 100m, memory: 128Mi}}}
`, name, lines.String())
}

// HandWrittenVPA returns a document with an unmanaged VPA for a Deployment.
func HandWrittenVPA(name, target, mode string) string {
	return fmt.Sprintf(`---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: %s}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}
  updatePolicy: {updateMode: %q}
`, name, target, mode)
}

// VPA returns a live VPA, or nil.
func (c *Cluster) VPA(t testing.TB, namespace, name string) *vpav1.VerticalPodAutoscaler {
	t.Helper()
	vpa := &vpav1.VerticalPodAutoscaler{}
	err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, vpa)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		t.Fatal(err)
	}
	return vpa
}

// PatchVPA sends a merge patch under a manager's name.
func (c *Cluster) PatchVPA(t testing.TB, namespace, name, manager, patch string) {
	t.Helper()
	vpa := &vpav1.VerticalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	merge := client.RawPatch(types.MergePatchType, []byte(patch))
	if err := c.Client.Patch(t.Context(), vpa, merge, client.FieldOwner(manager)); err != nil {
		t.Fatal(err)
	}
}

// Deploy applies a folder under deploy/ to a namespace, and returns a config
// with only the rights of the service account of that name.
func (c *Cluster) Deploy(t testing.TB, folder, namespace, account string) *rest.Config {
	t.Helper()
	overlay := t.TempDir()
	base, err := filepath.Rel(overlay, filepath.Join(testtools.Root(), "deploy", folder))
	if err != nil {
		t.Fatal(err)
	}
	// The prefix keeps cluster-wide objects of different tests apart.
	kustomization := fmt.Sprintf("namespace: %[1]s\nnamePrefix: %[1]s-\nresources: [%[2]s]\n", namespace, base)
	if err := os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(kustomization), 0o600); err != nil {
		t.Fatal(err)
	}
	c.Apply(t, namespace, testtools.MustRun(t, exec.Command(testtools.Need(t, "kustomize"), "build", overlay)))
	token := &authenticationv1.TokenRequest{}
	subject := &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: namespace + "-" + account},
	}
	if err := c.Client.SubResource("token").Create(t.Context(), subject, token); err != nil {
		t.Fatal(err)
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = token.Status.Token
	limited := c.newClient(t, config)
	testtools.Eventually(t, "the roles are in force", func() bool {
		return limited.List(t.Context(), &vpav1.VerticalPodAutoscalerList{}, client.InNamespace(namespace)) == nil &&
			limited.List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(namespace)) == nil
	})
	return config
}

// newClient returns a client of the cluster that uses another config.
func (c *Cluster) newClient(t testing.TB, config *rest.Config) client.Client {
	t.Helper()
	other, err := client.New(config, client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper()})
	if err != nil {
		t.Fatal(err)
	}
	return other
}

// RestartAPIServer stops the API server and starts it again at the same address.
func (c *Cluster) RestartAPIServer(t testing.TB) {
	t.Helper()
	server := c.environment.ControlPlane.APIServer
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
}
