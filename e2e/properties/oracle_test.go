// Package properties tests the renderer on generated input, with VPA's webhook and a real API server as oracles.
package properties

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admission/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	webhook "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/vpa"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/features"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/testing/seeded"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

// An oracle says why a cluster refuses a VPA, given as JSON.
type oracle func(vpa []byte) error

func webhookOracle(vpa []byte) error {
	request := &admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: vpa}}
	handler := webhook.NewResourceHandler(webhook.NewDefaultPreProcessor())
	_, warnings, problems := handler.GetPatches(context.Background(), request)
	if len(problems)+len(warnings) > 0 {
		return fmt.Errorf("%v %v", problems, warnings)
	}
	return nil
}

func apiServerOracle(t *testing.T) oracle {
	cluster := testcluster.Shared(t)
	return func(vpa []byte) error {
		var u unstructured.Unstructured
		if err := u.UnmarshalJSON(vpa); err != nil {
			return err
		}
		u.SetNamespace("default")
		return cluster.Client.Create(t.Context(), &u, client.DryRunAll, client.FieldValidation("Strict"))
	}
}

// validateSpec says why the cluster refuses a hand-written VPA with that spec.
func (validate oracle) validateSpec(s spec) error {
	return validate(handWritten(s))
}

func handWritten(s spec) []byte {
	s.TargetRef = &autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
	return []byte(toJSON(vpav1.VerticalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling.k8s.io/v1", Kind: "VerticalPodAutoscaler"},
		ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: s,
	}))
}

// mustAccept reads a stream of VPAs as kubectl does.
func (validate oracle) mustAccept(t *rapid.T, stream []byte) {
	for document := range bytes.SplitSeq(stream, []byte("---\n")) {
		if len(document) == 0 {
			continue
		}
		vpa, err := yaml.YAMLToJSONStrict(document)
		if err == nil {
			err = validate(vpa)
		}
		if err != nil {
			t.Fatalf("rendered, but the cluster says: %v\n%s", err, document)
		}
	}
}

// policyFor is the policy that VPA itself would use for a container.
func policyFor(s *spec, container string) (p vpav1.ContainerResourcePolicy) {
	if found := vpautil.GetContainerResourcePolicy(container, s.ResourcePolicy); found != nil {
		p = *found.DeepCopy()
	}
	p.ContainerName = container
	return p
}

// expandPolicies gives each of some containers its own policy, since two different lists of policies can mean the same.
func expandPolicies(s spec) spec {
	var policies []vpav1.ContainerResourcePolicy
	for _, container := range []string{"app", "log", "istio-proxy", "injected"} {
		policies = append(policies, policyFor(&s, container))
	}
	s.TargetRef = nil
	s.ResourcePolicy = &vpav1.PodResourcePolicy{ContainerPolicies: policies}
	return s
}

// drawGates sets the gates of the webhook in this process, and returns those that are on.
func drawGates(t *rapid.T) (on []string) {
	for _, gate := range []string{"InPlace", "CPUStartupBoost", "PerVPAConfig"} {
		enabled := !seeded.OneIn(t, 6)
		if err := features.MutableFeatureGate.SetFromMap(map[string]bool{gate: enabled}); err != nil {
			t.Fatal(err)
		}
		if enabled {
			on = append(on, gate)
		}
	}
	return on
}

// checkAgreement checks that a request renders exactly when the cluster accepts the same VPA written by hand,
// and that the hand-written VPA gets a warning exactly when the cluster refuses it.
func checkAgreement(t *testing.T, validate oracle, crdFaults bool) {
	var rendered, refused int
	seeded.Check(t, func(t *rapid.T) {
		gates := drawGates(t)
		r := specDrawer{t, crdFaults}.request()
		verdict := validate.validateSpec(r.whole)
		for i := 0; i < len(r.parts) && verdict == nil; i++ {
			verdict = validate.validateSpec(r.parts[i])
		}
		config := fmt.Sprintf("{apiVersion: vpagen.dev/v1, kind: VPAProfiles, featureGates: [%s]}\n---\n",
			strings.Join(gates, ", "))
		_, checked := krm.Run(append([]byte(config), handWritten(r.whole)...), krm.Options{})
		if own := validate.validateSpec(r.whole); checked.Failed() || (len(checked.Findings) > 0) != (own != nil) {
			t.Fatalf("findings on it by hand: %v\nthe cluster: %v\n%s", checked.Findings, own, handWritten(r.whole))
		}
		output, result := krm.Run(r.stream(gates), krm.Options{OnlyVPAs: true})
		if result.Failed() != (verdict != nil) {
			t.Fatalf("findings: %v\nthe cluster: %v\n%s", result.Findings, verdict, r.stream(gates))
		}
		if result.Failed() {
			refused++
			return
		}
		rendered++
		validate.mustAccept(t, output)
		want, got := expandPolicies(r.whole), expandPolicies(result.VPAs()[0].Spec)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("by hand and rendered:\n%s\n%s", diff, r.stream(gates))
		}
	})
	t.Logf("%d rendered, %d refused", rendered, refused)
	if min(rendered, refused)*5 < rendered+refused {
		t.Error("the cases lean too far one way to show both")
	}
}

func TestAgreesWithTheWebhook(t *testing.T) { checkAgreement(t, webhookOracle, false) }

func TestAgreesWithTheAPIServer(t *testing.T) { checkAgreement(t, apiServerOracle(t), true) }

// These trees add what cannot be written by hand: percentages, and narrowing for HPAs.
func TestSoundTreesRenderWhatTheWebhookAccepts(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		tree := drawTree(t)
		output, _ := tree.render(t, tree.stream(), true)
		oracle(webhookOracle).mustAccept(t, output)
	})
}
