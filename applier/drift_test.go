package applier_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func TestDriftIsTakenBack(t *testing.T) {
	t.Parallel()
	const stranger = `{"apiVersion":"v1","kind":"ConfigMap","name":"x","uid":"1","controller":true}`
	for name, patch := range map[string]string{
		"changed field":     `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`,
		"added field":       `{"spec":{"updatePolicy":{"minReplicas":1}}}`,
		"added list":        `{"spec":{"recommenders":[{"name":"other"}]}}`,
		"added policy":      `{"spec":{"resourcePolicy":{"containerPolicies":[{"containerName":"*"},{"containerName":"x","mode":"Off"}]}}}`,
		"removed section":   `{"spec":{"resourcePolicy":null}}`,
		"retargeted":        `{"spec":{"targetRef":{"name":"other"}}}`,
		"labels removed":    `{"metadata":{"labels":null,"annotations":null}}`,
		"inventory garbled": `{"metadata":{"labels":{"applyset.kubernetes.io/part-of":"x"}}}`,
		"disowned":          `{"metadata":{"ownerReferences":null}}`,
		"other controller":  `{"metadata":{"ownerReferences":[` + stranger + `]}}`,
		"managers erased":   `{"metadata":{"managedFields":[{}]},"spec":{"updatePolicy":{"minReplicas":1}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s, input := newSite(t), deployment("web", "profile: balanced")
			s.cluster.Apply(t, s.namespace, input)
			s.apply(input)
			want := s.vpa("web-deployment")
			for _, manager := range []string{"kubectl-edit", "vpagen"} {
				s.cluster.PatchVPA(t, s.namespace, "web-deployment", manager, patch)
				s.did(s.applyWith(applier.Options{DryRun: true}, input), "configured web-deployment")
				s.did(s.apply(input), "configured web-deployment")
				got := s.vpa("web-deployment")
				if !equality.Semantic.DeepEqual(got.Spec, want.Spec) || got.UID != want.UID {
					t.Errorf("the spec is %+v", got.Spec)
				}
				expect(t, "labels", got.Labels, want.Labels)
				expect(t, "owners", got.OwnerReferences, want.OwnerReferences)
				s.tap.Take()
				s.apply(input)
				s.wroteNothing()
			}
		})
	}
}

func TestOthersMetadataAndStatusAreLeftAlone(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	s.patch("web-deployment", `{"metadata":{"labels":{"team":"a"},"annotations":{"note":"b"},"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"x","uid":"1"}]}}`)
	s.setStatus("web-deployment", `{"conditions":[{"type":"NoPodsMatched","status":"True"}]}`)
	s.tap.Take()
	s.apply(web)
	s.wroteNothing()

	s.patch("web-deployment", `{"spec":{"updatePolicy":{"minReplicas":1}}}`)
	s.apply(deployment("web", "profile: initial"))
	got := s.vpa("web-deployment")
	expect(t, "what others put there", []any{got.Labels["team"], got.Annotations["note"], len(got.OwnerReferences), len(got.Status.Conditions)}, []any{"a", "b", 1, 1})
}

func TestOwnerFollowsTheWorkload(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	expect(t, "owners with no workload", len(s.vpa("web-deployment").OwnerReferences), 0)

	s.cluster.Apply(t, s.namespace, web)
	s.did(s.apply(web), "configured web-deployment")
	var workload appsv1.Deployment
	s.must(s.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "web"}, &workload))
	owner := s.vpa("web-deployment").OwnerReferences[0]
	if owner.UID != workload.UID || !*owner.Controller || owner.BlockOwnerDeletion != nil {
		t.Errorf("the owner is %+v", owner)
	}

	s.apply(deployment("web", "profile: observe", "prune: disabled"))
	expect(t, "owners with pruning disabled", len(s.vpa("web-deployment").OwnerReferences), 0)
	s.apply(web)
	got := s.vpa("web-deployment")
	expect(t, "with pruning on again", []any{len(got.OwnerReferences), got.Annotations[keys.Prune]}, []any{1, ""})
}

func TestPruneDisabledIsNeverDeleted(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.apply(deployment("web", "profile: observe", "prune: disabled"), api)
	s.patch("api-deployment", `{"metadata":{"annotations":{"vpagen.dev/prune":"disabled"}}}`)
	s.mark("api-deployment", "frozen")
	s.refused(applier.Options{}, s.render(deployment("api", "profile: observe")), "pruning is disabled for it")
	s.did(s.apply(webOut, apiOut), "skipped web-deployment", "skipped api-deployment")
	s.tap.Take()
	s.apply(webOut, apiOut)
	s.wroteNothing()

	result, err := s.Delete(t.Context(), applier.Options{Inventory: "shop"})
	s.must(err)
	s.did(result, "orphaned web-deployment", "orphaned api-deployment")
	s.has("web-deployment", "api-deployment")
}

func TestRecreate(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.apply(web)
	s.mark("web-deployment", "frozen")
	uid, changed := s.vpa("web-deployment").UID, deployment("web", "profile: initial")
	s.refused(applier.Options{Recreate: applier.RecreateNever}, s.render(changed), "spec is immutable")
	s.did(s.applyWith(applier.Options{DryRun: true}, changed), "recreated web-deployment")
	expect(t, "UID so far", s.vpa("web-deployment").UID, uid)

	s.did(s.apply(changed), "recreated web-deployment")
	if got := s.vpa("web-deployment"); got.UID == uid || got.Labels["frozen"] != "yes" || s.mode("web-deployment") != "Initial" {
		t.Errorf("the replacement is %+v", got)
	}
	s.tap.Take()
	s.apply(changed)
	s.wroteNothing()
}

func TestAdoptTakesOverInPlace(t *testing.T) {
	s := newSite(t)
	s.cluster.Apply(t, s.namespace, testcluster.HandWrittenVPA("web-deployment", "web", "Recreate"))
	s.patch("web-deployment", `{"metadata":{"labels":{"autovpa.containeroo.ch/managed":"true","creator":"Fairwinds","team":"a"}},"spec":{"updatePolicy":{"minReplicas":1}}}`)
	uid := s.vpa("web-deployment").UID
	// Twice, since a refusal must not record the VPA and so make it ours.
	for range 2 {
		s.refused(applier.Options{}, s.render(web), "take it over with --adopt")
	}
	s.wroteNothing()

	s.did(s.applyWith(applier.Options{Adopt: true}, web), "adopted web-deployment")
	got := s.vpa("web-deployment")
	expect(t, "UID", got.UID, uid)
	delete(got.Labels, keys.PartOf)
	expect(t, "labels", got.Labels, map[string]string{keys.Managed: "true", keys.Profile: "observe", "team": "a"})
	s.equalsInput([]string{web})
}

func TestForeignVPAOnTheSameTarget(t *testing.T) {
	s := newSite(t)
	s.cluster.Apply(t, s.namespace, testcluster.HandWrittenVPA("active", "web", "Initial")+testcluster.HandWrittenVPA("idle", "api", "Off"))
	result := s.refused(applier.Options{}, s.render(web, api), "VPA active also targets Deployment web")
	s.did(result, "failed web-deployment", "created api-deployment")
	s.contains(strings.Join(result.Warnings, "\n"), "VPA idle, in mode Off, also targets Deployment api")
}

func TestPauseHoldsThroughApplyAndRename(t *testing.T) {
	s := newSite(t)
	s.apply(api)
	result, err := s.Pause(t.Context(), "deploy", "api")
	s.must(err)
	s.did(result, "configured api-deployment")
	expect(t, "mode", s.mode("api-deployment"), "Off")

	s.tap.Take()
	_, err = s.Pause(t.Context(), "Deployment", "api")
	s.must(err)
	s.contains(s.apply(api).Changes[0].Detail, "paused")
	s.wroteNothing()

	renamed := deployment("api", "profile: balanced", "name: renamed")
	s.apply(renamed)
	expect(t, "mode after a rename", s.mode("renamed"), "Off")
	_, err = s.Resume(t.Context(), "deployments.apps", "api")
	s.must(err)
	expect(t, "mode after resuming", s.mode("renamed"), "InPlaceOrRecreate")
	s.tap.Take()
	s.apply(renamed)
	s.wroteNothing()
}

func TestChangeThatAdmissionUndoesIsNotClaimed(t *testing.T) {
	s := newSite(t)
	s.tap.Intercept(testcluster.Mutate(`"updateMode":"Initial"`, `"updateMode":"Off"`))
	s.apply(api)
	result := s.apply(api)
	s.did(result, "skipped api-deployment")
	s.contains(strings.Join(result.Warnings, "\n"), "undoes our change (updateMode Off → Initial)")
}
