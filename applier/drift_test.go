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
		"changed field": `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`,
		"added field":   `{"spec":{"updatePolicy":{"minReplicas":1}}}`,
		"added list":    `{"spec":{"recommenders":[{"name":"other"}]}}`,
		"added policy": `{"spec":{"resourcePolicy":{"containerPolicies":[` +
			`{"containerName":"*"},{"containerName":"x","mode":"Off"}]}}}`,
		"removed section":   `{"spec":{"resourcePolicy":null}}`,
		"retargeted":        `{"spec":{"targetRef":{"name":"other"}}}`,
		"labels removed":    `{"metadata":{"labels":null,"annotations":null}}`,
		"inventory garbled": `{"metadata":{"labels":{"applyset.kubernetes.io/part-of":"x"}}}`,
		"disowned":          `{"metadata":{"ownerReferences":null}}`,
		"other controller":  `{"metadata":{"ownerReferences":[` + stranger + `]}}`,
		"managers erased":   `{"metadata":{"managedFields":[{}]},"spec":{"updatePolicy":{"minReplicas":1}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			input := deployment("web", "profile: balanced")
			f.cluster.Apply(t, f.namespace, input)
			f.apply(input)
			want := f.vpa("web-deployment")
			for _, manager := range []string{"kubectl-edit", "vpagen"} {
				f.cluster.PatchVPA(t, f.namespace, "web-deployment", manager, patch)
				f.expectChanges(f.applyWith(applier.Options{DryRun: true}, input), "configured web-deployment")
				f.expectChanges(f.apply(input), "configured web-deployment")
				got := f.vpa("web-deployment")
				if !equality.Semantic.DeepEqual(got.Spec, want.Spec) || got.UID != want.UID {
					t.Errorf("the spec is %+v", got.Spec)
				}
				expect(t, "labels", got.Labels, want.Labels)
				expect(t, "owners", got.OwnerReferences, want.OwnerReferences)
				f.tap.Take()
				f.apply(input)
				f.expectNoWrites()
			}
		})
	}
}

func TestOthersMetadataAndStatusAreLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	f.patch("web-deployment", `{"metadata":{"labels":{"team":"a"},"annotations":{"note":"b"},`+
		`"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"x","uid":"1"}]}}`)
	f.setStatus("web-deployment", `{"conditions":[{"type":"NoPodsMatched","status":"True"}]}`)
	f.tap.Take()
	f.apply(web)
	f.expectNoWrites()

	f.patch("web-deployment", `{"spec":{"updatePolicy":{"minReplicas":1}}}`)
	f.apply(deployment("web", "profile: initial"))
	got := f.vpa("web-deployment")
	expect(t, "another's label", got.Labels["team"], "a")
	expect(t, "another's annotation", got.Annotations["note"], "b")
	expect(t, "owners", len(got.OwnerReferences), 1)
	expect(t, "conditions", len(got.Status.Conditions), 1)
}

func TestOwnerFollowsTheWorkload(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	expect(t, "owners with no workload", len(f.vpa("web-deployment").OwnerReferences), 0)

	f.cluster.Apply(t, f.namespace, web)
	f.expectChanges(f.apply(web), "configured web-deployment")
	var workload appsv1.Deployment
	f.must(f.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: "web"}, &workload))
	owner := f.vpa("web-deployment").OwnerReferences[0]
	if owner.UID != workload.UID || !*owner.Controller || owner.BlockOwnerDeletion != nil {
		t.Errorf("the owner is %+v", owner)
	}

	f.apply(deployment("web", "profile: observe", "prune: disabled"))
	expect(t, "owners with pruning disabled", len(f.vpa("web-deployment").OwnerReferences), 0)
	f.apply(web)
	got := f.vpa("web-deployment")
	expect(t, "with pruning on again", []any{len(got.OwnerReferences), got.Annotations[keys.Prune]}, []any{1, ""})
}

func TestPruneDisabledIsNeverDeleted(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.apply(deployment("web", "profile: observe", "prune: disabled"), api)
	f.patch("api-deployment", `{"metadata":{"annotations":{"vpagen.dev/prune":"disabled"}}}`)
	f.mark("api-deployment", "frozen")
	f.refused(applier.Options{}, f.render(deployment("api", "profile: observe")), "pruning is disabled for it")
	f.expectChanges(f.apply(webOut, apiOut), "skipped web-deployment", "skipped api-deployment")
	f.tap.Take()
	f.apply(webOut, apiOut)
	f.expectNoWrites()

	result, err := f.Delete(t.Context(), applier.Options{Inventory: "shop"})
	f.must(err)
	f.expectChanges(result, "orphaned web-deployment", "orphaned api-deployment")
	f.expectVPAs("web-deployment", "api-deployment")
}

func TestRecreate(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.apply(web)
	f.mark("web-deployment", "frozen")
	uid := f.vpa("web-deployment").UID
	changed := deployment("web", "profile: initial")
	f.refused(applier.Options{Recreate: applier.RecreateNever}, f.render(changed), "spec is immutable")
	f.expectChanges(f.applyWith(applier.Options{DryRun: true}, changed), "recreated web-deployment")
	expect(t, "UID so far", f.vpa("web-deployment").UID, uid)

	f.expectChanges(f.apply(changed), "recreated web-deployment")
	got := f.vpa("web-deployment")
	if got.UID == uid || got.Labels["frozen"] != "yes" || f.mode("web-deployment") != "Initial" {
		t.Errorf("the replacement is %+v", got)
	}
	f.tap.Take()
	f.apply(changed)
	f.expectNoWrites()
}

func TestAdoptTakesOverInPlace(t *testing.T) {
	f := newFixture(t)
	f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("web-deployment", "web", "Recreate"))
	f.patch("web-deployment",
		`{"metadata":{"labels":{"autovpa.containeroo.ch/managed":"true","creator":"Fairwinds","team":"a"}},`+
			`"spec":{"updatePolicy":{"minReplicas":1}}}`)
	uid := f.vpa("web-deployment").UID
	// Twice, since a refusal must not record the VPA and so make it ours.
	for range 2 {
		f.refused(applier.Options{}, f.render(web), "take it over with --adopt")
	}
	f.expectNoWrites()

	f.expectChanges(f.applyWith(applier.Options{Adopt: true}, web), "adopted web-deployment")
	got := f.vpa("web-deployment")
	expect(t, "UID", got.UID, uid)
	delete(got.Labels, keys.PartOf)
	expect(t, "labels", got.Labels, map[string]string{keys.Managed: "true", keys.Profile: "observe", "team": "a"})
	f.expectInput([]string{web})
}

func TestForeignVPAOnTheSameTarget(t *testing.T) {
	f := newFixture(t)
	f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("active", "web", "Initial"))
	f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("idle", "api", "Off"))
	result := f.refused(applier.Options{}, f.render(web, api), "VPA active also targets Deployment web")
	f.expectChanges(result, "failed web-deployment", "created api-deployment")
	f.contains(strings.Join(result.Warnings, "\n"), "VPA idle, in mode Off, also targets Deployment api")
}

func TestPauseHoldsThroughApplyAndRename(t *testing.T) {
	f := newFixture(t)
	f.apply(api)
	result, err := f.Pause(t.Context(), "deploy", "api")
	f.must(err)
	f.expectChanges(result, "configured api-deployment")
	expect(t, "mode", f.mode("api-deployment"), "Off")

	f.tap.Take()
	_, err = f.Pause(t.Context(), "Deployment", "api")
	f.must(err)
	f.contains(f.apply(api).Changes[0].Detail, "paused")
	f.expectNoWrites()

	renamed := deployment("api", "profile: balanced", "name: renamed")
	f.apply(renamed)
	expect(t, "mode after a rename", f.mode("renamed"), "Off")
	_, err = f.Resume(t.Context(), "deployments.apps", "api")
	f.must(err)
	expect(t, "mode after resuming", f.mode("renamed"), "InPlaceOrRecreate")
	f.tap.Take()
	f.apply(renamed)
	f.expectNoWrites()
}

func TestChangeThatAdmissionUndoesIsNotClaimed(t *testing.T) {
	f := newFixture(t)
	f.tap.Intercept(testcluster.Mutate(`"updateMode":"Initial"`, `"updateMode":"Off"`))
	f.apply(api)
	result := f.apply(api)
	f.expectChanges(result, "skipped api-deployment")
	f.contains(strings.Join(result.Warnings, "\n"), "undoes our change (updateMode Off → Initial)")
}
