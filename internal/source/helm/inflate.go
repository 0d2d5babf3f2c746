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
		Chart: Chart{Repository: entry.Repo, Name: entry.Name, Version: entry.Version, Prerelease: entry.Devel},
		Name:  entry.ReleaseName, NameTemplate: entry.NameTemplate, Namespace: entry.Namespace,
		KubeVersion: entry.KubeVersion, APIVersions: entry.ApiVersions,
		IncludeCRDs: entry.IncludeCRDs, SkipTests: entry.SkipTests, NoHooks: entry.SkipHooks, InExpansion: entry.InExpansion,
	}
	if entry.Name == "" {
		return kustomize.Inflated{}, errors.New("an entry of helmCharts has no name; add it")
	}
	// kustomize takes what is there, with no look at its version.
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
	if release.Values, err = valuesOf(entry); err != nil {
		return kustomize.Inflated{}, err
	}
	rendered, err := r.Render(run, release)
	return kustomize.Inflated{Text: rendered.Text(), Files: rendered.Files, Findings: append(findings, rendered.Findings...)}, err
}

func valuesOf(entry kustomize.Chart) (all []Values, err error) {
	file := Values{InChart: "values.yaml", Optional: true}
	if entry.ValuesFile != "" {
		file = Values{}
		if file.Data, err = entry.Read(entry.ValuesFile); err != nil {
			return nil, err
		}
	}
	var inline Values
	if inline.Data, err = json.Marshal(entry.ValuesInline); err != nil {
		return nil, err
	}
	switch mode := cmp.Or(entry.ValuesMerge, "override"); {
	case !slices.Contains([]string{"override", "merge", "replace"}, mode):
		return nil, fmt.Errorf("valuesMerge is %.40q; use override, merge or replace", mode)
	case len(entry.ValuesInline) == 0:
		all = []Values{file}
	case mode == "override":
		all = []Values{file, inline}
	case mode == "merge":
		all = []Values{inline, file}
	default:
		all = []Values{inline}
	}
	for _, name := range entry.AdditionalValuesFiles {
		data, err := entry.Read(name)
		if err != nil {
			return nil, err
		}
		all = append(all, Values{Data: data})
	}
	return all, nil
}
