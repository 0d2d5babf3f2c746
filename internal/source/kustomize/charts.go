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

// inflate turns helmCharts into resources. kustomize's own generator would download into the user's tree, and has no cache.
func (d *disk) inflate(k *types.Kustomization, folder string, text []byte) error {
	if len(k.HelmCharts) == 0 || d.Inflate == nil {
		return nil
	}
	current, home := d.levels[len(d.levels)-1], types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	results, errs := make([]Inflated, len(k.HelmCharts)), make([]error, len(k.HelmCharts))
	render := func(i int) {
		chart := Chart{HelmChart: k.HelmCharts[i], Home: d.asGiven(source.Resolve(folder, home)), InExpansion: d.Parent != nil}
		chart.Namespace = cmp.Or(chart.Namespace, current.namespace)
		chart.Inline = source.Layer{Entry: current.step.Position, Path: []string{"helmCharts", strconv.Itoa(i), "valuesInline"}}
		var read []string
		chart.Read = func(name string) (layer source.Layer, err error) {
			path := source.Resolve(folder, name)
			if !d.AnyFile && !source.Contains(folder, path) {
				return layer, fmt.Errorf("%.200s is not in or below the kustomization's folder, so kustomize refuses it", name)
			}
			layer.File = d.run.Shown(d.asGiven(path))
			layer.Data, err = d.run.ReadFile(d.asGiven(path))
			read = append(read, layer.File)
			return layer, err
		}
		results[i], errs[i] = d.Inflate(d.run, chart)
		results[i].Files = append(results[i].Files, read...)
	}
	// Helm is slow, and kustomize is idle meanwhile.
	d.lock.yield(func() { parallel.Compute(len(results), render) })
	root, _ := yaml.ParseOne("", text) // it has parsed before
	var problems finding.List
	for i, result := range results {
		step := &kube.Step{Kind: "chart", Position: current.step.Position, Files: result.Files, Parent: current.step}
		if entries := yaml.Elements(root, "helmCharts"); i < len(entries) {
			step.Position.Line = entries[i].Line
		}
		problems = append(problems, finding.From(errs[i]).At(step.Position)...)
		d.output.Add(source.Output{Files: result.Files, Releases: result.Releases, Findings: result.Findings.At(step.Position)})
		name := fmt.Sprintf(".helmCharts[%d]", i)
		originOf := func(ref finding.Ref) kube.Origin { return kube.Origin{Step: step, Chart: result.Chart, Rendered: ref} }
		d.charts[filepath.Join(folder, name)] = d.origins.mark(append(result.Text, '\n'), asChart, originOf)
		k.Resources = append(k.Resources, name)
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	return problems.Err()
}
