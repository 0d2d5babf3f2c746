package testcluster

import (
	"fmt"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// vpaResources is the part of a policy's resource rule that matches VPAs.
const vpaResources = `apiGroups: [autoscaling.k8s.io], apiVersions: ["*"], resources: [verticalpodautoscalers]`

const warningPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules:
    - {` + vpaResources + `, operations: [CREATE, UPDATE]}
  validations:
  - {expression: "false", message: %[2]s}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Warn]}
`

// AdviseIn installs an admission policy that answers each write of a VPA in a namespace with a warning.
func (c *Cluster) AdviseIn(t testing.TB, namespace, advice string) {
	t.Helper()
	c.Apply(t, "", fmt.Sprintf(warningPolicy, namespace, advice))
	var warnings Output
	config := rest.CopyConfig(c.Config)
	config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	listening := c.newClient(t, config)
	testtools.Eventually(t, "the policy is in force", func() bool {
		return listening.Create(t.Context(), probeVPA(namespace), client.DryRunAll) == nil && warnings.String() != ""
	})
}

// lacksContainerPolicy starts an expression that is true unless a VPA has a policy for the container named next.
const lacksContainerPolicy = `request.operation == 'DELETE' || !has(object.spec.resourcePolicy) || ` +
	`!object.spec.resourcePolicy.containerPolicies.exists(p, p.containerName == `

// denyPolicy is the admission policy of EnforcePolicy. A VPA turns each rule on by its own labels or containers.
const denyPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: test}
spec:
  matchConstraints:
    resourceRules:
    - {` + vpaResources + `, operations: [CREATE, UPDATE, DELETE]}
  variables:
  - {name: marks, expression: "oldObject != null && has(oldObject.metadata.labels) ? oldObject.metadata.labels : {}"}
  validations:
  - expression: "request.operation != 'UPDATE' || !('frozen' in variables.marks) || object.spec == oldObject.spec"
    message: spec is immutable
  - expression: "` + lacksContainerPolicy + `'banned')"
    message: the container named banned may have no policy
  - expression: "` + lacksContainerPolicy + `'sensitive') || 'approved' in object.metadata.labels"
    message: a policy for the container named sensitive needs approval
  - expression: "request.operation != 'DELETE' || !('undeletable' in variables.marks)"
    message: this VPA must stay
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: test}
spec: {policyName: test, validationActions: [Deny]}
`

// EnforcePolicy makes the spec of a VPA labelled frozen immutable, denies deleting
// one labelled undeletable, and denies any policy for a container named banned, or
// for one named sensitive unless the VPA is labelled approved.
func (c *Cluster) EnforcePolicy(t testing.TB) {
	t.Helper()
	c.policyOnce.Do(func() {
		c.Apply(t, "", denyPolicy)
		testtools.Eventually(t, "the policy is in force", func() bool {
			probe := probeVPA("default")
			probe.Spec.ResourcePolicy = &vpav1.PodResourcePolicy{
				ContainerPolicies: []vpav1.ContainerResourcePolicy{{ContainerName: "banned"}},
			}
			return apierrors.IsInvalid(c.Client.Create(t.Context(), probe, client.DryRunAll))
		})
	})
}

// probeVPA returns a VPA for a dry run that shows whether a policy is in force yet.
func probeVPA(namespace string) *vpav1.VerticalPodAutoscaler {
	v := &vpav1.VerticalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}}
	v.Spec.TargetRef = &autoscalingv1.CrossVersionObjectReference{Kind: "Deployment", Name: "probe"}
	return v
}

// DefaultFields changes VPA's CRD as a hosted cluster might: it defaults minReplicas, and the mode of each
// container policy.
func (c *Cluster) DefaultFields(t testing.TB) {
	t.Helper()
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/"
	const containerPolicy = spec + "resourcePolicy/properties/containerPolicies/items/properties/"
	patch := `[{"op": "add", "path": "` + spec + `updatePolicy/properties/minReplicas/default", "value": 2},
		{"op": "add", "path": "` + containerPolicy + `mode/default", "value": "Auto"}]`
	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(kube.DefinitionKind.WithVersion("v1"))
	crd.SetName("verticalpodautoscalers." + kube.VPAKind.Group)
	if err := c.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, []byte(patch))); err != nil {
		t.Fatal(err)
	}
}
