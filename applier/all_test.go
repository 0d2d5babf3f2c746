package applier_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

var all = applier.Options{All: true}

func reselected(document string) string { return strings.ReplaceAll(document, "{app: ", "{name: ") }

// TestBareCluster starts with neither VPA's CRD nor the inventory's namespace. It goes on to the garbage collector.
func TestBareCluster(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Own(t, testcluster.Options{WithoutCRDs: true})
	f := &fixture{T: t, cluster: cluster, namespace: "shop", tap: &testcluster.Tap{}}
	f.connect(cluster.Config)
	f.refused(applier.Options{}, f.render(web), "install the Vertical Pod Autoscaler with its CRDs")

	file, err := testcluster.CRDFile()
	f.must(err)
	crds, err := os.ReadFile(file)
	f.must(err)
	// What must come first is last in the input.
	input := []string{
		web,
		api,
		testcluster.HandWrittenVPA("own", "elsewhere", "Off"),
		"---\n" + string(crds),
		"---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n",
	}
	dryRun := applier.Options{All: true, DryRun: true}
	expect(t, "created in a dry run", f.applyWith(dryRun, input...).Count(applier.Created), 8)
	expect(t, "created", f.applyWith(all, input...).Count(applier.Created), 8)
	f.tap.Take()
	expect(t, "unchanged", f.applyWith(all, input...).Count(applier.Unchanged), 8)
	for _, write := range f.tap.TakeWrites() {
		f.contains(write, "(dry run)")
	}

	// With no webhook in front, the CRD rejects 1GB with the same error as an immutable field.
	uid := f.vpa("web-deployment").UID
	bounded := f.render(deployment("web", "profile: observe", "max-allowed: memory=1Gi"), api)
	invalid := strings.Replace(bounded, "memory: 1Gi", "memory: 1GB", 1)
	f.refused(applier.Options{}, invalid, "a new object would be refused as well")
	expect(t, "UID after 1GB", f.vpa("web-deployment").UID, uid)

	cluster.CollectGarbage(t)
	apiWorkload := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api"}}
	f.must(cluster.Client.Delete(t.Context(), apiWorkload))
	testtools.Eventually(t, "a deleted workload takes its VPA", func() bool { return f.vpa("api-deployment") == nil })

	owner := f.vpa("web-deployment").OwnerReferences[0].UID
	result := f.applyWith(applier.Options{All: true, Recreate: applier.RecreateAll}, reselected(web), api)
	f.expectChanges(result, "recreated web", "configured web-deployment", "created api", "created api-deployment")
	// Once the collector has taken this later VPA, it has seen the earlier deletion too.
	f.must(cluster.Client.Delete(t.Context(), apiWorkload))
	testtools.Eventually(t, "the collector has caught up", func() bool { return f.vpa("api-deployment") == nil })
	if got := f.vpa("web-deployment"); got == nil || got.UID != uid || got.OwnerReferences[0].UID == owner {
		t.Errorf("after its Deployment was recreated, the VPA is %+v", got)
	}
}

func TestOtherObjectsAreRecreatedOnlyWhenAllowed(t *testing.T) {
	f := newFixture(t)
	f.applyWith(all, web)
	f.refused(all, f.render(reselected(web)), "annotate it with vpagen.dev/recreate: enabled")
	annotated := reselected(deployment("web", "profile: observe", "recreate: enabled"))
	f.refused(applier.Options{All: true, Recreate: applier.RecreateNever}, f.render(annotated), "--recreate never")
	invalid := strings.Replace(annotated, "replicas: 2", "replicas: -1", 1)
	f.refused(all, f.render(invalid), "a new object would be refused as well")
	f.expectChanges(f.applyWith(all, annotated), "recreated web", "configured web-deployment")
}

func TestWhatHoldsDataIsNeverRecreated(t *testing.T) {
	t.Parallel()
	for kind, template := range map[string]string{
		"claim": `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
		"volume": `{apiVersion: v1, kind: PersistentVolume, metadata: {name: never-recreated},
  spec: {hostPath: {path: /%s}, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}`,
		"StatefulSet": `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: x}, spec: {serviceName: %s,
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: c}]}}}}`,
	} {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t)
			f.applyWith(all, fmt.Sprintf(template, "one"))
			f.tap.Take()
			options := applier.Options{All: true, Recreate: applier.RecreateAll}
			f.refused(options, fmt.Sprintf(template, "two"), "never recreated")
			for _, write := range f.tap.TakeWrites() {
				f.contains(write, "(dry run)")
			}
		})
	}
}

func TestSecretValuesNeverShow(t *testing.T) {
	f := newFixture(t)
	secret := func(body string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, " + body + "}\n"
	}
	const annotated = `name: login, annotations: {kapp.k14s.io/original: hunter2, ` +
		`kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"hunter2"}}'}`
	existing := strings.Replace(secret("stringData: {password: hunter2}"), "name: login", annotated, 1)
	f.cluster.Apply(t, f.namespace, existing)
	var shown []string
	for _, body := range []string{
		"stringData: {password: swordfish}",
		"data: {password: c3dvcmRmaXNo}",
		"stringData: {password: 90210}",
		"stringData: [swordfish]",
		"stringData: swordfish",
		"data: {password: 'swordfish!'}",
		"stringData: {password: {swordfish}}",
	} {
		source := applier.FromBytes("input", []byte(f.render(web, secret(body))))
		result, err := f.Diff(t.Context(), source, applier.Options{Inventory: "shop", All: true})
		shown = append(shown, fmt.Sprintf("%+v %v", result, err))
	}
	f.applyWith(all, web, secret("stringData: {password: swordfish}"))
	f.expectRecord("web-deployment current")
	text := strings.Join(shown, "\n")
	f.contains(text, "password: '*** (after)'")
	f.contains(text, "Action:failed")
	for _, value := range []string{"hunter2", "aHVudGVyMg", "swordfish", "c3dvcmRmaXNo", "90210"} {
		if strings.Contains(text, value) {
			t.Errorf("%s shows in:\n%s", value, text)
		}
	}
}

func TestObjectsThatAnInterruptKeptFromStartingAreNoFailures(t *testing.T) {
	f := newFixture(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	input := f.render("{apiVersion: v1, kind: ServiceAccount, metadata: {name: first}}\n", web, api)
	options := applier.Options{Inventory: "shop", All: true, Progress: func(_, total int) {
		expect(t, "the total", total, 3)
		interrupt()
	}}
	result, err := f.Apply(ctx, applier.FromBytes("input", []byte(input)), options)
	f.expectChanges(result, "created first")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
