package proofs

import (
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A week's checkpoint has 2Gi, and the running pods use 400Mi.
const (
	withHistory    = "app 2422Mi"
	withoutHistory = "app 489Mi"
)

var web = testcluster.Deployment("web", "profile: observe")

// A veteran is a scene whose one VPA has a week of history, which its own recommender has read from a checkpoint.
type veteran struct{ *scene }

func newVeteran(t *testing.T, c *testcluster.Cluster, input, vpa string) veteran {
	t.Helper()
	rendered, _ := render(t, input, false)
	v := veteran{&scene{stage: &stage{Cluster: c}, t: t, namespace: c.Namespace(t), objects: decode(t, rendered), uids: map[string]types.UID{}}}
	v.deployWorkloads()
	if strings.Contains(rendered, "vpagen.dev/managed") {
		v.vpactl(input, "apply")
	} else {
		v.deployVPAs()
	}
	c.Seed(t, v.namespace, testcluster.Usage{VPA: vpa, Container: "app", Millicores: 200, Mebibytes: 2048})
	v.recommender = c.Recommend(t, v.namespace)
	v.expect("recommended", withHistory)
	return v
}

// vpactl renders an input, runs a command on that, and returns its warnings.
func (v veteran) vpactl(input string, args ...string) string {
	v.t.Helper()
	rendered, _ := render(v.t, input, strings.Contains(strings.Join(args, " "), "--adopt"))
	file := filepath.Join(v.t.TempDir(), "rendered.yaml")
	testtools.WriteFile(v.t, file, rendered)
	outcome := testtools.Run(v.t, v.Command(testtools.Vpactl(v.t), append(args, "-f", file, "--inventory", "shop", "-n", v.namespace)...))
	if outcome.Status != 0 && args[0] != "diff" {
		v.t.Fatalf("%+v", outcome)
	}
	return outcome.Stderr
}

// warns expects diff and then apply to warn with some words, or of nothing if there are none.
func (v veteran) warns(words, input string, flags ...string) {
	v.t.Helper()
	for _, command := range []string{"diff", "apply"} {
		if said := v.vpactl(input, append([]string{command}, flags...)...); !strings.Contains(said, words) || words == "" && said != "" {
			v.t.Errorf("%s says %q, want %q", command, said, words)
		}
	}
}

const (
	thrifty = `---
{apiVersion: vpagen.dev/v1, kind: VPAProfiles, profiles: {observe: {extends: observe, recommenders: [{name: thrifty}]}}}
`
	nightly = `---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, annotations: {vpagen.dev/profile: observe}}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {metadata: {labels: {app: nightly, team: a}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
`
)

var histories = map[string]func(*testing.T, *testcluster.Cluster){
	"a rename keeps the samples since the recommender started": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, web, "web-deployment")
		renamed := "---\n{apiVersion: vpagen.dev/v1, kind: VPAProfiles, nameTemplate: '{{ .WorkloadName }}'}\n"
		v.warns("", renamed+testcluster.Deployment("web", "profile: observe", "name: web-deployment"))
		v.expect("recommended", withHistory)
		// With the samples gone from the metrics API, only the recommender's memory has them.
		v.must(c.Client.DeleteAllOf(t.Context(), testcluster.Samples(), client.InNamespace(v.namespace)))
		v.warns("a renamed VPA keeps only the samples since the recommender last started; vpagen.dev/name: web-deployment", renamed+web)
		v.expect("recommended", withoutHistory)
	},
	"another recommender starts again": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, web, "web-deployment")
		v.recommender = c.Recommend(t, v.namespace, "--recommender-name", "thrifty")
		v.recommender.AwaitPasses(t, 1)
		v.warns("it moves from the recommender default to thrifty, so its history starts again", thrifty+web)
		v.expect("recommended", withoutHistory)
	},
	"unless it was stopped during the move": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, web, "web-deployment")
		v.warns("stop thrifty during the move", thrifty+web)
		v.recommender = c.Recommend(t, v.namespace, "--recommender-name", "thrifty")
		v.expect("recommended", withHistory)
	},
	"a new selector": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, web, "web-deployment")
		v.warns("the selector of Deployment web changes from app=web to app=front", strings.ReplaceAll(web, "app: web", "app: front"), "--all", "--recreate", "all")
		v.expect("recommended", withoutHistory)
	},
	"a CronJob with other labels": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, nightly, "nightly-cronjob")
		relabelled := strings.Replace(nightly, ", team: a", "", 1)
		v.warns("changes from app=nightly,team=a to app=nightly", relabelled)
		c.Apply(t, v.namespace, relabelled)
		v.expect("recommended", withoutHistory)
	},
	"a recreated workload": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, web, "web-deployment")
		// No garbage collector runs, so the VPA stays.
		v.must(c.Client.DeleteAllOf(t.Context(), &appsv1.Deployment{}, client.InNamespace(v.namespace)))
		v.recommender.AwaitPasses(t, 2)
		c.Apply(t, v.namespace, web)
		v.warns("Deployment web was recreated", web)
		v.expect("recommended", withoutHistory)
	},
	"a VPA that went with its workload": func(t *testing.T, c *testcluster.Cluster) {
		v := newVeteran(t, c, web, "web-deployment")
		v.must(c.Client.Delete(t.Context(), &v.vpas()[0]))
		v.recommender.AwaitPasses(t, 2)
		v.warns("web-deployment: recorded but missing, as when a workload is recreated", web)
		v.expect("recommended", withoutHistory)
	},
	"an import keeps it all": func(t *testing.T, c *testcluster.Cluster) {
		input := testcluster.Deployment("web") + testcluster.HandWrittenVPA("mine", "web", "Auto")
		v := newVeteran(t, c, input, "mine")
		uid := v.vpas()[0].UID
		v.warns("", input, "--adopt")
		v.expect("recommended", withHistory)
		if now := v.vpas(); len(now) != 1 || now[0].UID != uid || now[0].Labels["vpagen.dev/managed"] != "true" {
			t.Errorf("the VPA with UID %s has become %+v", uid, now)
		}
	},
}

func TestHistory(t *testing.T) {
	c, all := newCluster(t), newTogether()
	defer all.wait()
	for name, test := range histories {
		all.run(t, name, func(t *testing.T) { test(t, c) })
	}
}
