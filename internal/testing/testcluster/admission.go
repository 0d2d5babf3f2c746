package testcluster

import (
	"fmt"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const advisingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules:
    - {apiGroups: [autoscaling.k8s.io], apiVersions: ["*"], resources: [verticalpodautoscalers], operations: [CREATE, UPDATE]}
  validations:
  - {expression: "false", message: %[2]s}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Warn]}
`

// AdviseIn has a policy answer each write of a VPA in a namespace with a warning.
func (c *Cluster) AdviseIn(t testing.TB, namespace, advice string) {
	t.Helper()
	c.Apply(t, "", fmt.Sprintf(advisingPolicy, namespace, advice))
	var heard Output
	config := rest.CopyConfig(c.Config)
	config.WarningHandler = rest.NewWarningWriter(&heard, rest.WarningWriterOptions{})
	listening, err := client.New(config, client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper()})
	if err != nil {
		t.Fatal(err)
	}
	testtools.Eventually(t, "the policy is in force", func() bool {
		return listening.Create(t.Context(), probe(namespace), client.DryRunAll) == nil && heard.String() != ""
	})
}

func probe(namespace string) *vpav1.VerticalPodAutoscaler {
	v := &vpav1.VerticalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}}
	v.Spec.TargetRef = &autoscalingv1.CrossVersionObjectReference{Kind: "Deployment", Name: "probe"}
	return v
}

// DefaultFields changes VPA's CRD as a hosted cluster might: it defaults minReplicas, and the mode of each container policy.
func (c *Cluster) DefaultFields(t testing.TB) {
	t.Helper()
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/"
	patch := `[{"op": "add", "path": "` + spec + `updatePolicy/properties/minReplicas/default", "value": 2},
		{"op": "add", "path": "` + spec + `resourcePolicy/properties/containerPolicies/items/properties/mode/default", "value": "Auto"}]`
	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(kube.DefinitionKind.WithVersion("v1"))
	crd.SetName("verticalpodautoscalers." + kube.VPAKind.Group)
	if err := c.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, []byte(patch))); err != nil {
		t.Fatal(err)
	}
}
