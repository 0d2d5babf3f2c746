package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/testing/testdump"
)

// running returns a workload as a dump has it, with evidence for a cut of cpu and a raise of memory.
func running(i int) string {
	usage := []testdump.Container{{Name: "app", CPU: "60m", Memory: "400Mi"}}
	vpa := testdump.VPA{Kind: "Deployment", Namespace: "fleet", Name: fmt.Sprint("service-", i), Containers: usage}
	return "---\n" + workloadText(i, "fleet") + vpa.String()
}

func (b *bench) newCheckout() string {
	top := must(os.MkdirTemp(b.folder, "repository-"))
	check(os.Mkdir(filepath.Join(top, ".git"), 0o755))
	return top
}

// rightsize has a file for each workload, and two changes in each.
func (b *bench) rightsize() {
	b.sizingFleet()
	sizing := func(size int) func() sample {
		top := b.newCheckout()
		var dump strings.Builder
		for i := range size {
			writeFile(filepath.Join(top, "apps", fmt.Sprintf("%d.yaml", i)), workloadText(i, "fleet"))
			dump.WriteString(running(i))
		}
		apps, cluster := filepath.Join(top, "apps"), filepath.Join(top, "cluster.txt")
		writeFile(cluster, dump.String())
		return func() sample {
			return b.run("", "+            cpu: 60m", size, b.vpactl, "rightsize", apps, "--from", cluster, "--as-of",
				testdump.Date)
		}
	}
	compare(5, sizing(10_000), sizing(1_000)).printTimeAndMemory("rightsize 10,000 workloads, against a tenth")
	compare(5, b.sizingClusters(200, false), b.sizingClusters(20, false)).
		printCPU("rightsize 200 clusters that share their values, against a tenth: cpu")
	compare(5, b.sizingClusters(200, true), b.sizingClusters(20, true)).printCPU("… with an overlay and patches each")
}

// sizingClusters declares clusters whose Flux deploys the same workloads, as they are or through an overlay.
func (b *bench) sizingClusters(count int, hasOverlays bool) func() sample {
	const workloads = 10
	top := b.newCheckout()
	var manifests, dump string
	for i := range workloads {
		manifests, dump = manifests+"---\n"+workloadText(i, "fleet"), dump+running(i)
	}
	writeFile(filepath.Join(top, "apps", "all.yaml"), manifests)
	writeFile(filepath.Join(top, "apps", "kustomization.yaml"), "resources: [all.yaml]\n")
	writeFile(filepath.Join(top, "dump.txt"), dump)
	config, edits := "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\nclusters:\n", workloads
	args := []string{"rightsize", "--config", filepath.Join(top, "vpagen.yaml"), "--as-of", testdump.Date}
	for i := range count {
		name, entry := fmt.Sprint("c", i), fluxEntry
		if hasOverlays {
			entry, edits = strings.Replace(entry, "./apps", "./overlays/"+name, 1), workloads*count
			writeFile(filepath.Join(top, "overlays", name, "sizes.yaml"), manifests)
			writeFile(filepath.Join(top, "overlays", name, "kustomization.yaml"),
				"resources: [../../apps]\npatches: [{path: sizes.yaml}]\n")
		}
		writeFile(filepath.Join(top, "clusters", name, "apps.yaml"), entry)
		config += fmt.Sprintf("- {name: %[1]s, paths: [clusters/%[1]s]}\n", name)
		args = append(args, "--from", name+"="+filepath.Join(top, "dump.txt"))
	}
	writeFile(filepath.Join(top, "vpagen.yaml"), config)
	return func() sample { return b.run("", "+            cpu: 60m", edits, b.vpactl, args...) }
}
