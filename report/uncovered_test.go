package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vpagen/vpagen/profiles"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

func owned(apiVersion, kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %q, controller: true}]",
		apiVersion, kind, name)
}

func runningPod(name, metadata, memory string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %q, namespace: shop, %s}, "+
		"spec: {containers: [{name: app, resources: {requests: {cpu: 100m, memory: %s}}}]}, "+
		"status: {phase: Running}}\n",
		name, metadata, memory)
}

func TestWhatRunsWithNoVPAIsListedByItsTopmostOwner(t *testing.T) {
	const ofReplicaSet = "labels: {pod-template-hash: abc}, "
	statefulSet := func(name, owner string) string {
		return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s, namespace: shop, %s}}\n",
			name, owner)
	}
	snapshot := snapshotOf(t, Scope{},
		deployment("web", 1, "{name: app}"), vpa("web", modeOff, ""),
		runningPod("web-abc-1", ofReplicaSet+owned("apps/v1", "ReplicaSet", "web-abc"), "9Gi"),
		runningPod("yes-abc-1", ofReplicaSet+owned("apps/v1", "ReplicaSet", "yes-abc"), "1Gi"),
		runningPod("yes-abc-2", ofReplicaSet+owned("apps/v1", "ReplicaSet", "yes-abc"), "1Gi"),
		// An operator's kind is the target only if it can be scaled.
		"---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
			"metadata: {name: stores.example.com}, "+
			"spec: {group: example.com, names: {kind: Store}, "+
			"versions: [{name: v1, subresources: {scale: {labelSelectorPath: .a}}}]}}\n",
		statefulSet("store-main", owned("example.com/v1", "Store", "main")),
		runningPod("store-main-0", owned("apps/v1", "StatefulSet", "store-main"), "8Gi"),
		statefulSet("queue-a", owned("example.com/v1", "Queue", "jobs")),
		runningPod("queue-a-0", owned("apps/v1", "StatefulSet", "queue-a"), "4Gi"),
		runningPod("nightly-29000000-x", owned("batch/v1", "Job", "nightly-29000000"), "512Mi"),
		strings.Replace(runningPod("bare", "", "64Mi"), "spec: {", "spec: {resources: {requests: {memory: 96Mi}}, ", 1),
		runningPod("static", owned("v1", "Node", "node-1"), "16Gi"),
		strings.Replace(runningPod("done", "", "16Gi"), "Running", "Succeeded", 1),
	)
	var report sizing.Report
	if err := json.Unmarshal([]byte(written(t, snapshot, JSON)), &report); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, u := range report.Uncovered {
		got = append(got, fmt.Sprint(u.Kind, "/", u.Name, " ", u.Pods, u.CPU, u.Memory, u.Targets))
	}
	want := []string{
		"Store/main 1 100 8192 [{example.com/v1 Store main shop}]",
		"Queue/jobs 1 100 4096 [{apps/v1 StatefulSet queue-a shop}]",
		"Deployment/yes 2 200 2048 [{apps/v1 Deployment yes shop}]",
		"CronJob/nightly 1 100 512 [{batch/v1 CronJob nightly shop}]",
		"Pod/bare 1 100 96 []",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	_, pasted, _ := strings.Cut(written(t, snapshot, Table), "\ntargets:\n")
	pasted, _, _ = strings.Cut(pasted, "\n\n")
	pasted = "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\ntargets:\n" + pasted
	config, err := profiles.Parse("vpagen.yaml", []byte(pasted))
	if err != nil || len(config.Targets) != 4 || config.Targets[2].Name != "yes" {
		t.Errorf("the block to paste gives %v:\n%s", err, pasted)
	}
	for _, format := range []Format{Markdown, HTML} {
		if text := written(t, snapshot, format); !strings.Contains(text, "kind: StatefulSet, name: queue-a") {
			t.Errorf("%s has no block to paste", format)
		}
	}
}
