package applier_test

import (
	"cmp"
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

const recommended = `{"recommendation":{"containerRecommendations":[{"containerName":"app","target":{"cpu":"1"}}]}}`

func (s *site) setStatus(name, status string) {
	s.Helper()
	s.must(s.cluster.Client.Status().Patch(s.Context(), s.vpa(name), client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
}

func TestWaitTimesOutAndSaysWhy(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	s.setStatus("api-deployment", recommended)
	s.setStatus("web-deployment", `{"conditions":[{"type":"NoPodsMatched","status":"True"}]}`)
	s.refused(applier.Options{Wait: true, Timeout: time.Millisecond}, s.render(web, api),
		"1 of the VPAs have no recommendation, such as "+s.namespace+"/web-deployment: no pods match it")
}

func TestWaitFailsAtOnceOnConfigUnsupported(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	s.setStatus("web-deployment", `{"conditions":[{"type":"ConfigUnsupported","status":"True","message":"Cannot read targetRef"}]}`)
	s.refused(applier.Options{Wait: true}, s.render(web), "ConfigUnsupported: Cannot read targetRef")
}

func TestWaitIgnoresTheStatusOfAnEarlierSpec(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	s.setStatus("web-deployment", strings.Replace(recommended, "{", `{"observedGeneration":1,`, 1))
	s.refused(applier.Options{Wait: true, Timeout: time.Millisecond}, s.render(deployment("web", "profile: initial")), "has not reported on it")
}

func TestRestartReachesOnlyChangedInitialVPAs(t *testing.T) {
	s := newSite(t)
	steady := deployment("steady", "profile: initial")
	s.cluster.Apply(t, s.namespace, web+api+steady)
	s.apply(steady)
	restartedAt := func(name string) string {
		var workload appsv1.Deployment
		s.must(s.cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &workload))
		return workload.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]
	}
	result := s.applyWith(applier.Options{Restart: true, Waiting: func(string) {
		expect(t, "a restart before the recommendation", restartedAt("api"), "")
		for name := range s.vpas() {
			s.setStatus(name, recommended)
		}
	}}, web, api, steady)
	s.did(result, "created web-deployment", "created api-deployment", "restarted api")
	expect(t, "restarted", []bool{restartedAt("api") != "", restartedAt("web") != "", restartedAt("steady") != ""}, []bool{true, false, false})
}

func TestRestartThatIsMissedIsNamed(t *testing.T) {
	s := newSite(t)
	result := s.refused(applier.Options{Restart: true, Timeout: time.Millisecond}, s.render(api), "no recommendation")
	s.did(result, "created api-deployment", "skipped api")
}

func ranged(low, target, high string) string {
	return fmt.Sprintf(`{"recommendation":{"containerRecommendations":[{"containerName":"app","lowerBound":{"cpu":%q},"target":{"cpu":%q},"upperBound":{"cpu":%q}}]}}`,
		low, target, high)
}

func TestRestartNeedsHistoryAndWaitsForNoOtherVPA(t *testing.T) {
	s := newSite(t)
	const nightly = "---\n{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, annotations: {vpagen.dev/profile: initial}}, spec: {}}\n"
	statuses := map[string]string{
		"narrow": ranged("90m", "100m", "120m"), "one-sample": ranged("25m", "100m", "144"), "floor": ranged("25m", "25m", "25m"),
		"capped": ranged("25m", "100m", "200m"), "spiky": ranged("50m", "100m", "1"), "young": ranged("90m", "100m", "120m"),
		"refused": `{"conditions":[{"type":"ConfigUnsupported","status":"True","message":"it has a parent controller"}]}`,
	}
	var input []string
	for name := range statuses {
		input = append(input, deployment(name, "profile: initial", "max-allowed: cpu="+cmp.Or(map[string]string{"capped": "200m"}[name], "200")))
	}
	s.cluster.Apply(t, s.namespace, strings.Join(input, ""))
	s.cluster.Seed(t, s.namespace, testcluster.Usage{VPA: "spiky-deployment", Container: "app"}, testcluster.Usage{VPA: "young-deployment", Container: "app", History: time.Hour})
	result := s.refused(applier.Options{Restart: true, Waiting: func(string) {
		for name, status := range statuses {
			s.setStatus(name+"-deployment", status)
		}
	}}, s.render(append(input, nightly)...), "ConfigUnsupported")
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
	s := newSite(t)
	s.apply(web)
	s.setStatus("web-deployment", `{"conditions":[{"type":"ConfigUnsupported","status":"True","message":"Cannot read targetRef. Reason: Deployment web does not exist"}]}`)
	s.refused(applier.Options{Wait: true}, s.render(web), "ConfigUnsupported")
	s.applyWith(applier.Options{All: true, Wait: true, Waiting: func(string) {
		s.setStatus("web-deployment", strings.Replace(recommended, "{", `{"conditions":null,`, 1))
	}}, web)
}
