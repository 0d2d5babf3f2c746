package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vpagen/vpagen/report/internal/sizing"
)

// deployment returns a Deployment in the namespace shop. containers is a YAML flow sequence's content.
func deployment(name string, replicas int, containers string) string {
	return fmt.Sprintf("---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %q, namespace: shop}\n"+
		"spec: {replicas: %d, template: {spec: {containers: [%s]}}}\n", name, replicas, containers)
}

// vpa returns a managed VPA on a Deployment in the namespace shop. spec and status are added to those mappings.
func vpa(target, spec, status string) string {
	return fmt.Sprintf("---\napiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\n"+
		"metadata: {name: %q, namespace: shop, labels: {vpagen.dev/managed: 'true', vpagen.dev/profile: observe}}\n"+
		"spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: %q}, %s}\nstatus: {%s}\n",
		target+"-vpa", target, spec, status)
}

// modeOff is the spec of a VPA that only recommends.
const modeOff = "updatePolicy: {updateMode: 'Off'}"

// annotatedVPA adds annotations, the content of a YAML flow mapping, to a VPA.
func annotatedVPA(vpa, annotations string) string {
	return strings.Replace(vpa, "labels:", "annotations: {"+annotations+"}, labels:", 1)
}

// recommends returns a status for the container app.
func recommends(fields string) string {
	return "recommendation: {containerRecommendations: [{containerName: app, " + fields + "}]}"
}

func snapshotOf(t testing.TB, scope Scope, dump ...string) *Snapshot {
	t.Helper()
	snapshot, err := FromDump("dump", strings.NewReader(strings.Join(dump, "")), scope)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot.AsOf(today)
}

func written(t testing.TB, snapshot *Snapshot, as Format) string {
	t.Helper()
	var out bytes.Buffer
	if err := snapshot.Write(&out, as); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func reportOf(t testing.TB, snapshot *Snapshot) (report sizing.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(written(t, snapshot, JSON)), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// fleet returns a dump of many workloads, in twenty namespaces, with every kind of row.
func fleet(size int) string {
	var dump strings.Builder
	services := []string{
		"search", "cart", "payments-gateway", "notifier", "catalog-indexer", "auth", "media-transcoder",
	}
	profiles := []string{"observe", "balanced", "memory"}
	amounts := func(cpu, memory int) string { return fmt.Sprintf("{cpu: %dm, memory: %dMi}", cpu, memory) }
	random := rand.New(rand.NewPCG(3, 4))
	for i := range size {
		name := fmt.Sprintf("%s-%d", services[i%len(services)], i)
		cpu, memory := 40+random.IntN(700), 250+random.IntN(2500)
		uncapped := cpu
		if i%9 == 8 {
			uncapped -= 10
		}
		status := recommends(fmt.Sprintf("target: %s, lowerBound: %s, upperBound: %s, uncappedTarget: {cpu: %dm}",
			amounts(cpu, memory), amounts(cpu*6/10, memory*8/10), amounts(cpu*(12+i%23)/10, memory*14/10), uncapped))
		if i%50 == 49 {
			status += ", conditions: [{type: NoPodsMatched, status: 'True'}]"
		}
		replicas := 1 + random.IntN(1+random.IntN(12))
		requests := amounts(125<<random.IntN(4), 512<<random.IntN(4))
		objects := deployment(name, replicas, "{name: app, resources: {requests: "+requests+"}}") +
			vpa(name, modeOff, status) + strings.ReplaceAll(history(8*day), "web-vpa", name+"-vpa")
		namespace := fmt.Sprintf("namespace: team-%d", i%20)
		dump.WriteString(strings.NewReplacer("namespace: shop", namespace, "observe", profiles[i%3]).Replace(objects))
	}
	return dump.String()
}
