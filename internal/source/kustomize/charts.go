package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Chart is an entry of helmCharts.
type Chart struct {
	types.HelmChart
	// Home is the folder in which kustomize would look for it.
	Home string
	// Read reads a file of values that the entry names, under kustomize's restriction.
	Read func(name string) (source.Layer, error)
	// Inline says where valuesInline is written.
	Inline source.Layer
	// InExpansion is true if the objects are for the checks alone.
	InExpansion bool
}

// Inflated is a rendered chart.
type Inflated struct {
	// Output has no documents: kustomize reads them from Text.
	source.Output
	Text  []byte
	Chart *kube.Chart
}

// inflate turns helmCharts into resources. kustomize's own generator would download into the user's tree,
// and has no cache.
func (d *disk) inflate(k *types.Kustomization, text []byte) error {
	if len(k.HelmCharts) == 0 || d.Inflate == nil {
		return nil
	}
	d.hasCharts = true
	current := d.currentLevel()
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	results, errs := make([]Inflated, len(k.HelmCharts)), make([]error, len(k.HelmCharts))
	// Helm is slow, and kustomize is idle meanwhile.
	d.lock.yield(func() {
		parallel.Compute(len(results), func(i int) { results[i], errs[i] = d.inflateOne(k.HelmCharts[i], i, home) })
	})
	root, _ := yaml.ParseOne("", text) // it has parsed before
	var problems finding.List
	for i, result := range results {
		step := &kube.Step{Kind: "chart", Position: current.step.Position, Files: result.Files, Parent: current.step}
		if entries := yaml.Elements(root, "helmCharts"); i < len(entries) {
			step.Position.Line = entries[i].Line
		}
		problems = append(problems, finding.From(errs[i]).At(step.Position)...)
		d.output.Add(source.Output{
			Files:    result.Files,
			Releases: result.Releases,
			Findings: result.Findings.At(step.Position),
		})
		name := fmt.Sprintf(".helmCharts[%d]", i)
		originOf := func(ref finding.Ref) kube.Origin {
			return kube.Origin{Step: step, Chart: result.Chart, Rendered: ref}
		}
		d.inMemory[filepath.Join(current.folder, name)] = d.origins.mark(append(result.Text, '\n'), asChart, originOf)
		k.Resources = append(k.Resources, name)
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	return problems.Err()
}

func (d *disk) inflateOne(entry types.HelmChart, index int, home string) (Inflated, error) {
	current := d.currentLevel()
	entry.Namespace = cmp.Or(entry.Namespace, current.namespace)
	var files []string
	read := func(name string) (source.Layer, error) {
		path := source.Resolve(current.folder, name)
		if !d.AnyFile && !source.Contains(current.folder, path) || d.leavesCheckout(path) {
			return source.Layer{}, fmt.Errorf(
				"%.200s is not in or below the kustomization's folder, so kustomize refuses it", name)
		}
		file := d.run.DisplayPath(d.asGiven(path))
		files = append(files, file)
		data, err := d.run.ReadFile(d.asGiven(path))
		return source.Layer{File: file, Data: data}, err
	}
	inlinePath := []string{"helmCharts", strconv.Itoa(index), "valuesInline"}
	result, err := d.Inflate(d.run, Chart{
		HelmChart:   entry,
		Home:        d.asGiven(source.Resolve(current.folder, home)),
		Read:        read,
		Inline:      source.Layer{Entry: current.step.Position, Path: inlinePath},
		InExpansion: d.Parent != nil,
	})
	result.Files = append(result.Files, files...)
	return result, err
}
