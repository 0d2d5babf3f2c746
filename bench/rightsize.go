package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const recommended = `---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: service-%[1]d, namespace: fleet, labels: {vpagen.dev/managed: "true"}}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: service-%[1]d}}
status: {recommendation: {containerRecommendations: [{containerName: app, target: {cpu: 40m, memory: 200Mi}}]}}
`

// rightsize has a file for each workload, and two changes in each.
func (b *bench) rightsize() {
	sizing := func(size int) func() sample {
		folder := must(os.MkdirTemp(b.folder, "repository-"))
		var dump strings.Builder
		for i := range size {
			writeFile(filepath.Join(folder, "apps", fmt.Sprintf("%d.yaml", i)), workloadText(i, "fleet"))
			dump.WriteString("---\n" + workloadText(i, "fleet") + fmt.Sprintf(recommended, i))
		}
		apps, cluster := filepath.Join(folder, "apps"), filepath.Join(folder, "cluster.txt")
		writeFile(cluster, dump.String())
		return func() sample {
			return b.run("", "+            cpu: 40m", size, b.vpactl, "rightsize", apps, "--from", cluster)
		}
	}
	compare(5, sizing(10_000), sizing(1_000)).printTimeAndMemory("rightsize 10,000 workloads, against a tenth")
}
