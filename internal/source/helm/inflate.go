package helm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// Inflate renders an entry of a kustomization's helmCharts, with the values that kustomize would give it.
func (r *Renderer) Inflate(run *source.Run, entry kustomize.Chart) (kustomize.Inflated, error) {
	release := Release{
		Chart: Chart{Repository: entry.Repo, Name: entry.Name, Version: entry.Version,
			Prerelease: entry.Devel},
		Name:            entry.ReleaseName,
		NameTemplate:    entry.NameTemplate,
		Namespace:       entry.Namespace,
		KubeVersion:     entry.KubeVersion,
		APIVersions:     entry.ApiVersions,
		OnlyAPIs:        entry.OnlyAPIs,
		IncludeCRDs:     entry.IncludeCRDs,
		SkipTests:       entry.SkipTests,
		NoHooks:         entry.SkipHooks,
		InExpansion:     entry.InExpansion,
		InKustomization: true,
	}
	if entry.Name == "" {
		return kustomize.Inflated{}, errors.New("an entry of helmCharts has no name; add it")
	}
	// kustomize uses a chart that is already in this folder, without checking its version.
	home := entry.Home
	if entry.Version != "" && entry.Repo != "" {
		home = filepath.Join(home, entry.Name+"-"+entry.Version)
	}
	var findings finding.List
	if folder := filepath.Join(home, entry.Name); run.Has(folder) {
		release.Chart = Chart{Path: folder}
	} else if entry.Repo != "" && IsRange(entry.Version) {
		findings = append(findings, RangeWarning(finding.Position{}, release.Chart))
	}
	var err error
	if release.Layers, err = layersOf(entry); err != nil {
		return kustomize.Inflated{}, err
	}
	for i, layer := range release.Layers {
		isInChart := release.Path != "" && layer.File != "" && source.Contains(release.Path, layer.File)
		if isInChart && (entry.Repo != "" || filepath.Base(layer.File) == "values.yaml") {
			release.Layers[i].Fixed = "the chart's own " + layer.File
		}
		values := Values{Data: layer.Data}
		if layer.Fixed == DefaultValues {
			values = Values{InChart: "values.yaml", Optional: true}
		}
		release.Values = append(release.Values, values)
	}
	rendered, err := r.Render(run, release)
	made := source.Output{
		Files:    rendered.Files,
		Releases: rendered.Releases,
		Findings: append(findings, rendered.Findings...),
	}
	return kustomize.Inflated{Output: made, Text: rendered.Text(), Chart: rendered.chart}, err
}

// DefaultValues names the layer of a chart's values.yaml. kustomize passes that to Helm if an entry names no other.
const DefaultValues = "the chart's own values"

func layersOf(entry kustomize.Chart) (all []source.Layer, err error) {
	file := source.Layer{Fixed: DefaultValues}
	if entry.ValuesFile != "" {
		if file, err = entry.Read(entry.ValuesFile); err != nil {
			return nil, err
		}
	}
	inline := entry.Inline
	if inline.Data, err = json.Marshal(entry.ValuesInline); err != nil {
		return nil, err
	}
	switch mode := cmp.Or(entry.ValuesMerge, "override"); {
	case !slices.Contains([]string{"override", "merge", "replace"}, mode):
		return nil, fmt.Errorf("valuesMerge is %.40q; use override, merge or replace", mode)
	case mode == "override":
		all = []source.Layer{file, inline}
	case len(entry.ValuesInline) == 0:
		all = []source.Layer{file}
	case mode == "merge":
		all = []source.Layer{inline, file}
	default:
		all = []source.Layer{inline}
	}
	for i, name := range entry.AdditionalValuesFiles {
		layer, err := entry.Read(name)
		if err != nil {
			return nil, err
		}
		layer.Rank = i + 1
		all = append(all, layer)
	}
	return all, nil
}
