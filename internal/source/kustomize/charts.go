package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Chart is an entry of helmCharts.
type Chart struct {
	types.HelmChart
	// Home is the folder in which kustomize would look for it.
	Home string
	// Read reads a file of values that the entry names.
	Read func(name string) (source.Layer, error)
	// Inline says where valuesInline is written.
	Inline source.Layer
	// OnlyAPIs is true if the cluster serves no more than its ApiVersions.
	OnlyAPIs bool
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

// chartGenerator is the kind of kustomize's own plugin behind helmCharts.
const chartGenerator = "HelmChartInflationGenerator"

// A chartEntry is an entry of helmCharts, or the config of a chartGenerator.
type chartEntry struct {
	types.HelmChart
	types.HelmGlobals
	at     finding.Position
	inline source.Layer
}

// takeCharts takes the charts out of a kustomization with that text. kustomize's own generator would download into
// the user's tree, and has no cache.
func (d *disk) takeCharts(k *types.Kustomization, text []byte) (charts []chartEntry) {
	if d.Inflate == nil {
		return nil
	}
	position := d.currentLevel().step.Position
	for i, entry := range k.HelmCharts {
		root, _ := yaml.ParseOne("", text) // it has parsed before
		path := []string{"helmCharts", strconv.Itoa(i)}
		chart := chartEntry{HelmChart: entry, HelmGlobals: *cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), at: position}
		chart.at.Line = yaml.LineOf(root, path...)
		chart.inline = source.Layer{Entry: position, Path: append(path, "valuesInline")}
		charts = append(charts, chart)
	}
	var others []string
	for _, text := range k.Generators {
		more, rest := d.readGenerators(text)
		charts, others = append(charts, more...), append(others, rest...)
	}
	if len(charts) > 0 {
		k.HelmCharts, k.HelmGlobals, k.Generators = nil, nil, others
	}
	return charts
}

// readGenerators takes apart an entry of generators. It leaves what is missing or broken for kustomize to report.
func (d *disk) readGenerators(text string) (charts []chartEntry, others []string) {
	current := d.currentLevel()
	data, file := []byte(text), ""
	if path := source.Resolve(current.folder, text); !strings.Contains(text, "\n") && !d.leavesCheckout(path) {
		data, _ = d.run.ReadFile(d.asGiven(path))
		file = d.run.DisplayPath(d.asGiven(path))
	}
	documents, _ := manifest.Reader{Keep: func(*kube.Object) bool { return true }}.Read(file, data)
	items := manifest.Items(documents)
	for _, item := range items {
		chart := chartEntry{at: current.step.Position, inline: source.Layer{Fixed: "a generator's valuesInline"}}
		if item.Kind != chartGenerator || item.APIVersion != "builtin" ||
			cmp.Or(yaml.Decode(item.Node, &chart.HelmChart), yaml.Decode(item.Node, &chart.HelmGlobals)) != nil {
			others = append(others, string(item.Text()))
			continue
		}
		if file != "" {
			chart.at = item.Position
		}
		if file != "" && len(items) == 1 {
			chart.inline = source.Layer{Entry: item.Position, Path: []string{"valuesInline"}}
		}
		charts = append(charts, chart)
	}
	if len(charts) == 0 {
		return nil, []string{text}
	}
	if file != "" {
		d.output.Files = append(d.output.Files, file)
		current.step.Files = append(current.step.Files, file)
	}
	return charts, others
}

// inflate turns charts into resources.
func (d *disk) inflate(k *types.Kustomization, charts []chartEntry) error {
	if len(charts) == 0 {
		return nil
	}
	d.hasCharts = true
	current := d.currentLevel()
	results, errs := make([]Inflated, len(charts)), make([]error, len(charts))
	// Helm is slow, and kustomize is idle meanwhile.
	d.lock.yield(func() {
		parallel.Compute(len(results), func(i int) { results[i], errs[i] = d.inflateOne(charts[i]) })
	})
	var problems finding.List
	for i, result := range results {
		step := &kube.Step{Kind: "chart", Position: charts[i].at, Files: result.Files, Parent: current.step}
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
	return problems.Err()
}

func (d *disk) inflateOne(entry chartEntry) (Inflated, error) {
	current := d.currentLevel()
	if d.Served != nil {
		entry.KubeVersion, entry.ApiVersions = d.Served.KubeVersion, d.Served.APIVersions
	}
	entry.Namespace = cmp.Or(entry.Namespace, current.namespace)
	var files []string
	read := func(name string) (source.Layer, error) {
		path := source.Resolve(current.folder, name)
		if d.leavesCheckout(path) {
			return source.Layer{}, d.run.Unreadable(d.asGiven(path), source.ErrEscapes)
		}
		file := d.run.DisplayPath(d.asGiven(path))
		files = append(files, file)
		data, err := d.run.ReadFile(d.asGiven(path))
		return source.Layer{File: file, Data: data}, err
	}
	result, err := d.Inflate(d.run, Chart{
		HelmChart:   entry.HelmChart,
		Home:        d.asGiven(source.Resolve(current.folder, cmp.Or(entry.ChartHome, types.HelmDefaultHome))),
		Read:        read,
		Inline:      entry.inline,
		OnlyAPIs:    d.Served != nil && len(d.Served.APIVersions) > 0,
		InExpansion: d.Parent != nil,
	})
	result.Files = append(result.Files, files...)
	return result, err
}
