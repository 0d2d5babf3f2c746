package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const buildEach = `set -e; for folder in "$2"/*; do "$1" build "$folder"; done`

func (b *bench) kustomize() {
	b.againstKustomize(5, 40, 25).printTime("render 40 kustomizations of 25")
	b.againstKustomize(3, 1, 1000).printTime("render one kustomization of 1,000")
}

func (b *bench) againstKustomize(rounds, kustomizations, workloads int) comparison {
	kustomize := must(testtools.Find("kustomize"))
	tree := must(os.MkdirTemp(b.folder, "kustomizations-"))
	for i := range kustomizations {
		name := fmt.Sprint("team-", i)
		writeFile(filepath.Join(tree, name, "kustomization.yaml"), "namespace: "+name+"\nresources: [fleet.yaml]\n")
		check(os.Rename(b.write(fleet{size: workloads}), filepath.Join(tree, name, "fleet.yaml")))
	}
	total := kustomizations * workloads
	return compare(rounds,
		func() sample { return b.run("", aVPA, total, b.vpagen, "render", tree) },
		func() sample { return b.run("", aDeployment, total, "/bin/sh", "-c", buildEach, "sh", kustomize, tree) })
}
