package kustomize

import (
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A patch of a Thing's parts adds to them under thingSchema, and replaces them under the built-in schema.
// For a Deployment's containers it is the other way round.
const (
	thingSchema = `
definitions:
  Thing:
    x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Thing}]
    properties:
      parts:
        type: array
        items: {type: object}
        x-kubernetes-patch-merge-key: name
        x-kubernetes-patch-strategy: merge
`
	thingAndDeployment = `
apiVersion: example.com/v1
kind: Thing
metadata: {name: thing}
parts: [{name: %[1]s}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: %[1]s}]}}}
`
	withPatch  = "resources: [../../base]\npatches: [{path: patch.yaml}]\n"
	withSchema = "openapi: {path: schema.yaml}\n"
)

// writeOverlays writes the bases, and an overlay under "overlays" for each kustomization. It returns their folders.
func writeOverlays(t *testing.T, kustomizations ...string) (folders []string) {
	t.Chdir(t.TempDir())
	cores := runtime.GOMAXPROCS(8)
	t.Cleanup(func() { runtime.GOMAXPROCS(cores) })
	testtools.WriteFile(t, "base/kustomization.yaml", "resources: [objects.yaml]")
	testtools.WriteFile(t, "base/objects.yaml", fmt.Sprintf(thingAndDeployment, "first"))
	testtools.WriteFile(t, "custom/kustomization.yaml", withSchema+"resources: [../base]")
	testtools.WriteFile(t, "custom/schema.yaml", thingSchema)
	for i, text := range kustomizations {
		folder := fmt.Sprintf("overlays/%02d", i)
		testtools.WriteFile(t, folder+"/kustomization.yaml", fmt.Sprintf("namespace: n%d\n%s", i, text))
		testtools.WriteFile(t, folder+"/patch.yaml", fmt.Sprintf(thingAndDeployment, "second"))
		testtools.WriteFile(t, folder+"/schema.yaml", thingSchema)
		folders = append(folders, folder)
	}
	return folders
}

// alone runs work as in a new process.
func alone(work func()) {
	lock := schemaLock{exclusive: true}
	lock.acquire()
	defer lock.release()
	work()
}

// buildAlone returns what kustomize itself makes of the folders, and the kustomizations of those that fail.
func buildAlone(t *testing.T, folders ...string) (objects string, failed []string) {
	var out yaml.Stream
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	for _, folder := range folders {
		alone(func() {
			built, err := runKustomize(options, filesys.MakeFsOnDisk(), folder)
			if err != nil {
				failed = append(failed, filepath.Join(folder, "kustomization.yaml"))
				return
			}
			text, err := built.AsYaml()
			if err != nil {
				t.Fatal(err)
			}
			out.Add(text)
		})
	}
	return string(out.Bytes()), failed
}

func textOf(documents []*manifest.Document) string {
	var out yaml.Stream
	for _, item := range manifest.Items(documents) {
		out.Add(item.Text())
	}
	return string(out.Bytes())
}

func TestParallelBuildsMatchEachBuiltAlone(t *testing.T) {
	kustomizations := make([]string, 24)
	for i := range kustomizations {
		kustomizations[i] = "resources: [../../base]\nconfigMapGenerator: [{name: map, literals: [a=b]}]"
	}
	for i, text := range map[int]string{
		2:  withPatch,
		3:  "resources: [missing.yaml]",
		5:  withPatch + withSchema,
		6:  withPatch,
		9:  "resources: [../../custom]\npatches: [{path: patch.yaml}]",
		12: withPatch + "openapi: {path: kustomization.yaml, version: v0}",
		15: "resources: [../../base]\ntransformers:\n- |\n  {apiVersion: builtin, kind: PatchTransformer,\n" +
			"  metadata: {name: p}, path: patch.yaml}",
		23: withPatch,
	} {
		kustomizations[i] = text
	}
	folders := writeOverlays(t, kustomizations...)
	want, wantFailed := buildAlone(t, folders...)
	if len(wantFailed) != 2 {
		t.Fatalf("kustomize fails on %v, want two", wantFailed)
	}
	for name, paths := range map[string][]string{"a tree": {"overlays"}, "several paths": folders} {
		alone(func() {})
		input, err := source.Loader{Builders: []source.Builder{Builder{}}}.Load(t.Context(), paths)
		if diff := cmp.Diff(want, textOf(input.Documents)); diff != "" {
			t.Errorf("%s: objects (-want +got):\n%s", name, diff)
		}
		var failed []string
		for _, problem := range finding.From(err) {
			failed = append(failed, problem.File)
		}
		if diff := cmp.Diff(wantFailed, failed); diff != "" {
			t.Errorf("%s: errors (-want +got):\n%s", name, diff)
		}
	}
}

func TestASchemaThatTheScanMissesRestartsTheBuild(t *testing.T) {
	folders := writeOverlays(t, "resources: [../../custom]\npatches: [{path: patch.yaml}]", withPatch)
	want, _ := buildAlone(t, folders[0])
	edit := func(k *types.Kustomization) {
		k.Namespace = "n0"
		k.Resources = []string{"../../custom"}
	}
	source.WithRun(t.Context(), func(run *source.Run) {
		output, err := Builder{}.Build(run, folders[1], Options{Edit: edit})
		if diff := cmp.Diff(want, textOf(output.Documents)); err != nil || diff != "" {
			t.Errorf("error %v, objects (-want +got):\n%s", err, diff)
		}
	})
}

// Each build waits in Edit, where it holds its lock, until the other is there too.
func TestBuildsOverlap(t *testing.T) {
	folders := writeOverlays(t, withPatch, withPatch)
	alone(func() {})
	var arrived, finished sync.WaitGroup
	arrived.Add(len(folders))
	allArrived := make(chan struct{})
	go func() {
		arrived.Wait()
		close(allArrived)
	}()
	source.WithRun(t.Context(), func(run *source.Run) {
		for _, folder := range folders {
			arrive := sync.OnceFunc(arrived.Done)
			meet := func(k *types.Kustomization) {
				if len(k.Resources) == 0 {
					return // it is only asked what it would change
				}
				arrive()
				select {
				case <-allArrived:
				case <-time.After(time.Minute):
					t.Error("the other build did not start")
				}
			}
			finished.Go(func() {
				if _, err := (Builder{}).Build(run, folder, Options{Edit: meet}); err != nil {
					t.Error(err)
				}
			})
		}
		finished.Wait()
	})
}
