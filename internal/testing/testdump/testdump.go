// Package testdump writes the dump of a cluster that has sound evidence, for tests that need no API server.
package testdump

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Date is that of every dump, and of the shipped example.
const Date = "2026-12-26"

// VPA is a managed one on the workload of its name, with eight days of history.
type VPA struct {
	Kind, Namespace, Name string
	// Mode is by default Recreate.
	Mode       string
	Containers []Container
}

// Container has the targets.
type Container struct {
	Name, CPU, Memory string
	// PeakBucket is the highest of the memory histogram. The first ends at 10 MB.
	PeakBucket int
}

var apiVersions = map[string]string{
	"Prometheus": "monitoring.coreos.com/v1", "Rollout": "argoproj.io/v1alpha1", "Pool": "example.com/v1",
}

const (
	vpaFormat = `---
{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler,
 metadata: {name: %[1]s, namespace: %[2]s, labels: {vpagen.dev/managed: 'true'}},
 spec: {targetRef: {apiVersion: %[3]s, kind: %[4]s, name: %[1]s}, updatePolicy: {updateMode: %[6]q}},
 status: {recommendation: {containerRecommendations: [%[5]s]}}}
`
	checkpointFormat = `---
{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscalerCheckpoint,
 metadata: {name: %[1]s-%[3]s, namespace: %[2]s}, spec: {vpaObjectName: %[1]s, containerName: %[3]s},
 status: {firstSampleStart: "2026-12-18T00:00:00Z", totalSamplesCount: 11520,
  lastSampleStart: "%[4]sT00:00:00Z", lastUpdateTime: "%[4]sT00:00:00Z",
  cpuHistogram: {bucketWeights: {"0": 1}}, memoryHistogram: {bucketWeights: {"%[5]d": 1}}}}
`
)

// String returns the VPA and its checkpoints.
func (v VPA) String() string {
	var targets, checkpoints []string
	for _, c := range v.Containers {
		targets = append(targets, fmt.Sprintf("{containerName: %s, target: {cpu: %s, memory: %s}}", c.Name, c.CPU,
			c.Memory))
		checkpoints = append(checkpoints,
			fmt.Sprintf(checkpointFormat, v.Name, v.Namespace, c.Name, Date, c.PeakBucket))
	}
	apiVersion := cmp.Or(apiVersions[v.Kind], "apps/v1")
	return fmt.Sprintf(vpaFormat, v.Name, v.Namespace, apiVersion, v.Kind, strings.Join(targets, ", "),
		cmp.Or(v.Mode, "Recreate")) +
		strings.Join(checkpoints, "")
}

// Workloads builds a path, and returns what a cluster then has of it. The options must name a namespace.
func Workloads(options builders.Options, path string) (dump string, _ error) {
	input, err := options.Loader().Load(context.Background(), []string{path})
	if err != nil {
		return "", err
	}
	isListed := map[kube.Key]bool{}
	for _, item := range input.Items() {
		if key := item.Key(options.Namespace); item.Deploys == nil && !item.IsLocalConfig() && !isListed[key] {
			root, err := yaml.ParseOne(path, item.Text())
			isListed[key] = true
			if err != nil {
				return "", err
			}
			yaml.Set(yaml.Get(root, "metadata"), "namespace", yaml.String(key.Namespace))
			yaml.Set(yaml.Get(root, "metadata"), "resourceVersion", yaml.String("1"))
			text, _ := yaml.Encode(root) // it was parsed
			dump += "---\n" + string(text)
		}
	}
	return dump, nil
}

// Pods returns one that runs for each Deployment of a dump.
func Pods(dump string) (pods string) {
	for _, chunk := range yaml.Split([]byte(dump)) {
		root, _ := yaml.ParseOne("dump", chunk.Text) // Workloads has encoded it
		if yaml.Text(root, "kind") != kube.DeploymentKind.Kind {
			continue
		}
		pod, _ := yaml.ParseOne("pod", fmt.Appendf(nil, podFormat, yaml.Text(root, "metadata", "name"),
			yaml.Text(root, "metadata", "namespace")))
		yaml.Set(pod, "spec", yaml.Get(root, "spec", "template", "spec"))
		text, _ := yaml.Encode(pod)
		pods += "---\n" + string(text)
	}
	return pods
}

const podFormat = `apiVersion: v1
kind: Pod
metadata: {name: %[1]s-r0-p0, namespace: %[2]s, labels: {pod-template-hash: r0},
 ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-r0, controller: true}]}
status: {phase: Running}
`
