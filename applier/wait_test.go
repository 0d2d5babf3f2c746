package applier_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

const recommended = `{"recommendation":{"containerRecommendations":[` +
	`{"containerName":"app","target":{"cpu":"1"},"lowerBound":{"cpu":"900m"},"upperBound":{"cpu":"1200m"}}]}}`

func (f *fixture) setStatus(name, status string) {
	f.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))
	f.must(f.cluster.Client.Status().Patch(f.Context(), f.vpa(name), patch))
}

// unsupported returns the status with which the recommender refuses a VPA.
func unsupported(message string) string {
	return fmt.Sprintf(`{"conditions":[{"type":"ConfigUnsupported","status":"True","message":%q}]}`, message)
}

func TestWaitTimesOutAndSaysWhy(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	f.setStatus("api-deployment", recommended)
	f.setStatus("web-deployment", `{"conditions":[{"type":"NoPodsMatched","status":"True"}]}`)
	f.refused(applier.Options{Wait: true, Timeout: time.Millisecond}, f.render(web, api),
		"1 of the VPAs have no recommendation, such as "+f.namespace+"/web-deployment: no pods match it")
}

func TestWaitFailsAtOnceOnConfigUnsupported(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	f.setStatus("web-deployment", unsupported("Cannot read targetRef"))
	f.refused(applier.Options{Wait: true}, f.render(web), "ConfigUnsupported: Cannot read targetRef")
}

func TestWaitIgnoresTheStatusOfAnEarlierSpec(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	f.setStatus("web-deployment", strings.Replace(recommended, "{", `{"observedGeneration":1,`, 1))
	changed := f.render(deployment("web", "profile: initial"))
	f.refused(applier.Options{Wait: true, Timeout: time.Millisecond}, changed, "has not reported on it")
}

func TestRestartReachesOnlyChangedInitialVPAs(t *testing.T) {
	f := newFixture(t)
	steady := deployment("steady", "profile: initial")
	f.cluster.Apply(t, f.namespace, web+api+steady)
	f.apply(steady)
	restartedAt := func(name string) string {
		var workload appsv1.Deployment
		f.must(f.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, &workload))
		return workload.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]
	}
	result := f.applyWith(applier.Options{Restart: true, Waiting: func(string) {
		expect(t, "a restart before the recommendation", restartedAt("api"), "")
		for name := range f.vpas() {
			f.setStatus(name, recommended)
		}
	}}, web, api, steady)
	f.expectChanges(result, "created web-deployment", "created api-deployment", "restarted api")
	for name, want := range map[string]bool{"api": true, "web": false, "steady": false} {
		expect(t, name+" was restarted", restartedAt(name) != "", want)
	}
}

func TestRestartThatIsMissedIsNamed(t *testing.T) {
	f := newFixture(t)
	result := f.refused(applier.Options{Restart: true, Timeout: time.Millisecond}, f.render(api), "no recommendation")
	f.expectChanges(result, "created api-deployment", "skipped api")
}

func ranged(low, target, high string) string {
	return fmt.Sprintf(`{"recommendation":{"containerRecommendations":[{"containerName":"app",`+
		`"lowerBound":{"cpu":%q},"target":{"cpu":%q},"upperBound":{"cpu":%q}}]}}`, low, target, high)
}

func TestRestartNeedsHistoryAndWaitsForNoOtherVPA(t *testing.T) {
	f := newFixture(t)
	const nightly = "---\n{apiVersion: batch/v1, kind: CronJob, " +
		"metadata: {name: nightly, annotations: {vpagen.dev/profile: initial}}, spec: {}}\n"
	statuses := map[string]string{
		"narrow":     ranged("90m", "100m", "120m"),
		"one-sample": ranged("25m", "100m", "144"),
		"floor":      ranged("25m", "25m", "25m"),
		"capped":     ranged("25m", "100m", "200m"),
		"spiky":      ranged("50m", "100m", "1"),
		"young":      ranged("90m", "100m", "120m"),
		"refused":    unsupported("it has a parent controller"),
	}
	var input []string
	for name := range statuses {
		maxCPU := "200"
		if name == "capped" {
			maxCPU = "200m"
		}
		input = append(input, deployment(name, "profile: initial", "max-allowed: cpu="+maxCPU))
	}
	f.cluster.Apply(t, f.namespace, strings.Join(input, ""))
	f.cluster.Seed(t, f.namespace,
		testcluster.Usage{VPA: "spiky-deployment", Container: "app"},
		testcluster.Usage{VPA: "young-deployment", Container: "app", History: time.Hour})
	result := f.refused(applier.Options{Restart: true, Waiting: func(string) {
		for name, status := range statuses {
			f.setStatus(name+"-deployment", status)
		}
	}}, f.render(append(input, nightly)...), "ConfigUnsupported")
	var restarted []string
	for _, change := range result.Changes {
		if change.Action == applier.Restarted {
			restarted = append(restarted, change.Name)
		}
	}
	expect(t, "restarted", restarted, []string{"narrow", "spiky"})
	expect(t, "skipped", result.Count(applier.Skipped), 6)
}

func TestWaitOutlastsTheRefusalOfAWorkloadThatItHasJustMade(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	f.setStatus("web-deployment", unsupported("Cannot read targetRef. Reason: Deployment web does not exist"))
	f.refused(applier.Options{Wait: true}, f.render(web), "ConfigUnsupported")
	f.applyWith(applier.Options{All: true, Wait: true, Waiting: func(string) {
		f.setStatus("web-deployment", strings.Replace(recommended, "{", `{"conditions":null,`, 1))
	}}, web)
}
