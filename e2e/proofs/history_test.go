package proofs

import (
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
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

// deployWithHistory deploys an input whose one VPA has a week of history. A recommender of its own reads that from a
// checkpoint.
func deployWithHistory(t *testing.T, c *testcluster.Cluster, input, vpa string) *scenario {
	t.Helper()
	rendered, _ := render(t, input, false)
	s := (&environment{Cluster: c}).newScenario(t, rendered)
	s.deployWorkloads()
	if strings.Contains(rendered, "vpagen.dev/managed") {
		s.vpactl(input, "apply")
	} else {
		s.deployVPAs()
	}
	c.Seed(t, s.namespace, testcluster.Usage{VPA: vpa, Container: "app", Millicores: 200, Mebibytes: 2048})
	s.recommender = c.Recommend(t, s.namespace)
	s.expect("recommended", withHistory)
	return s
}

// vpactl renders an input, runs a command on that, and returns its warnings.
func (s *scenario) vpactl(input string, args ...string) string {
	s.t.Helper()
	rendered, _ := render(s.t, input, strings.Contains(strings.Join(args, " "), "--adopt"))
	file := filepath.Join(s.t.TempDir(), "rendered.yaml")
	testtools.WriteFile(s.t, file, rendered)
	args = append(args, "-f", file, "--inventory", "shop", "-n", s.namespace)
	outcome := testtools.Run(s.t, s.Command(testtools.Vpactl(s.t), args...))
	if outcome.Status != 0 && args[0] != "diff" {
		s.t.Fatalf("%+v", outcome)
	}
	return outcome.Stderr
}

// expectWarning checks that diff and then apply print a warning that contains want, or none if want is empty.
func (s *scenario) expectWarning(input string, flags []string, want string) {
	s.t.Helper()
	for _, command := range []string{"diff", "apply"} {
		got := s.vpactl(input, append([]string{command}, flags...)...)
		if !strings.Contains(got, want) || want == "" && got != "" {
			s.t.Errorf("%s says %q, want %q", command, got, want)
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
  jobTemplate: {spec: {template: ` + nightlyPod + `}}
`
	nightlyPod = `{metadata: {labels: {app: nightly, team: a}}, ` +
		`spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}`
)

var histories = map[string]func(*testing.T, *testcluster.Cluster){
	"a rename keeps the samples since the recommender started": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, web, "web-deployment")
		renamed := "---\n{apiVersion: vpagen.dev/v1, kind: VPAProfiles, nameTemplate: '{{ .WorkloadName }}'}\n"
		s.expectWarning(renamed+testcluster.Deployment("web", "profile: observe", "name: web-deployment"), nil, "")
		s.expect("recommended", withHistory)
		// With the samples gone from the metrics API, only the recommender's memory has them.
		s.must(c.Client.DeleteAllOf(t.Context(), testcluster.Samples(), client.InNamespace(s.namespace)))
		s.expectWarning(renamed+web, nil, "a renamed VPA keeps only the samples since the recommender last started; "+
			"vpagen.dev/name: web-deployment")
		s.expect("recommended", withoutHistory)
	},
	"another recommender starts again": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, web, "web-deployment")
		s.recommender = c.Recommend(t, s.namespace, "--recommender-name", "thrifty")
		s.recommender.AwaitPasses(t, 1)
		s.expectWarning(thrifty+web, nil,
			"it moves from the recommender default to thrifty, so its history starts again")
		s.expect("recommended", withoutHistory)
	},
	"unless it was stopped during the move": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, web, "web-deployment")
		s.expectWarning(thrifty+web, nil, "stop thrifty during the move")
		s.recommender = c.Recommend(t, s.namespace, "--recommender-name", "thrifty")
		s.expect("recommended", withHistory)
	},
	"a new selector": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, web, "web-deployment")
		s.expectWarning(strings.ReplaceAll(web, "app: web", "app: front"), []string{"--all", "--recreate", "all"},
			"the selector of Deployment web changes from app=web to app=front")
		s.expect("recommended", withoutHistory)
	},
	"a CronJob with other labels": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, nightly, "nightly-cronjob")
		relabelled := strings.Replace(nightly, ", team: a", "", 1)
		s.expectWarning(relabelled, nil, "changes from app=nightly,team=a to app=nightly")
		c.Apply(t, s.namespace, relabelled)
		s.expect("recommended", withoutHistory)
	},
	"a recreated workload": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, web, "web-deployment")
		// No garbage collector runs, so the VPA stays.
		s.must(c.Client.DeleteAllOf(t.Context(), &appsv1.Deployment{}, client.InNamespace(s.namespace)))
		s.recommender.AwaitPasses(t, 2)
		c.Apply(t, s.namespace, web)
		s.expectWarning(web, nil, "Deployment web was recreated")
		s.expect("recommended", withoutHistory)
	},
	"a VPA that went with its workload": func(t *testing.T, c *testcluster.Cluster) {
		s := deployWithHistory(t, c, web, "web-deployment")
		s.must(c.Client.Delete(t.Context(), &s.vpas()[0]))
		s.recommender.AwaitPasses(t, 2)
		s.expectWarning(web, nil, "web-deployment: recorded but missing, as when a workload is recreated")
		s.expect("recommended", withoutHistory)
	},
	"an import keeps it all": func(t *testing.T, c *testcluster.Cluster) {
		input := testcluster.Deployment("web") + testcluster.HandWrittenVPA("mine", "web", "Auto")
		s := deployWithHistory(t, c, input, "mine")
		uid := s.vpas()[0].UID
		s.expectWarning(input, []string{"--adopt"}, "")
		s.expect("recommended", withHistory)
		if now := s.vpas(); len(now) != 1 || now[0].UID != uid || now[0].Labels["vpagen.dev/managed"] != "true" {
			t.Errorf("the VPA with UID %s has become %+v", uid, now)
		}
	},
}

func TestHistory(t *testing.T) {
	c := newCluster(t)
	group := newSubtests()
	defer group.wait()
	for name, test := range histories {
		group.run(t, name, func(t *testing.T) { test(t, c) })
	}
}
