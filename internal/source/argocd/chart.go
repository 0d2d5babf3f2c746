package argocd

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

type helmOptions struct {
	ReleaseName             string          `json:"releaseName"`
	Namespace               string          `json:"namespace"`
	ValueFiles              []string        `json:"valueFiles"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles"`
	Values                  string          `json:"values"`
	ValuesObject            json.RawMessage `json:"valuesObject"`
	Parameters              []struct {
		Name        string      `json:"name"`
		Value       yaml.Scalar `json:"value"`
		ForceString bool        `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	KubeVersion          yaml.Scalar `json:"kubeVersion"`
	APIVersions          []string    `json:"apiVersions"`
	SkipCRDs             bool        `json:"skipCrds"`
	SkipSchemaValidation bool        `json:"skipSchemaValidation"`
}

func (s *appSource) buildChart() (source.Output, error) {
	options := s.Helm
	release := helm.Release{
		Chart:       s.chart(),
		Name:        cmp.Or(options.ReleaseName, s.Item.Name),
		Namespace:   cmp.Or(options.Namespace, s.spec.Destination.Namespace),
		KubeVersion: string(options.KubeVersion),
		APIVersions: options.APIVersions,
		SkipSchema:  options.SkipSchemaValidation,
		SkipTests:   true,
		IncludeCRDs: !options.SkipCRDs,
		InExpansion: true,
		Sensitive:   s.Item.IsSensitive(),
	}
	if err := s.addValues(&release); err != nil {
		return source.Output{}, err
	}
	for _, p := range options.Parameters {
		value := escapeCommas(s.expand(string(p.Value)))
		release.Set = append(release.Set, helm.Setting{Path: p.Name, Value: value, AsString: p.ForceString})
		release.Layers = append(release.Layers, helm.SettingLayer(p.Name, "a parameter"))
	}
	rendered, err := s.Builder.Helm.Render(s.reader, release)
	if err != nil {
		return source.Output{Files: rendered.Files}, err
	}
	rendered.Place(s.Step, release.Sensitive)
	if s.folder == "" && release.Digest == "" && helm.IsRange(release.Version) {
		warning := helm.RangeWarning(s.locate("targetRevision"), release.Chart)
		rendered.Findings = append(slices.Clone(rendered.Findings), warning)
	}
	return rendered.Output, nil
}

func (s *appSource) chart() helm.Chart {
	chart := helm.Chart{Repository: s.RepoURL, Name: s.Chart, Version: string(s.TargetRevision)}
	switch {
	case s.folder != "":
		return helm.Chart{Path: s.folder}
	case s.Chart == "":
		chart.Repository, chart.Name = path.Split(strings.TrimSuffix(s.RepoURL, "/"))
	case !strings.Contains(s.RepoURL, "://"):
		chart.Repository = "oci://" + s.RepoURL
	}
	if strings.HasPrefix(chart.Version, "sha256:") {
		chart.Digest, chart.Version = chart.Version, ""
	}
	return chart
}

var comma = regexp.MustCompile(`\\?,`)

// escapeCommas keeps a parameter one value, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return comma.ReplaceAllString(value, `\,`)
}

// addValues adds the files, and then the Application's own values. valuesObject, if set, replaces values entirely.
func (s *appSource) addValues(release *helm.Release) error {
	options := s.Helm
	for _, name := range options.ValueFiles {
		if err := s.addValueFiles(release, name); err != nil {
			return err
		}
	}
	own := source.Layer{
		Data:   []byte(options.Values),
		Holder: s.Item.Object,
		Path:   s.pathOf("helm", "values"),
		Rank:   len(release.Layers) - 1,
	}
	if options.Values == "" || options.ValuesObject != nil && string(options.ValuesObject) != "null" {
		own.Data = options.ValuesObject
		own.Path = s.pathOf("helm", "valuesObject")
	}
	fromFiles := yaml.Map()
	for _, p := range options.FileParameters {
		reader, file, err := s.resolve(p.Path)
		if err == nil && reader == nil {
			err = source.Unseen(source.FixListUnderTargets, "a parameter is a file of the chart's own")
		}
		if err != nil {
			return err
		}
		data, err := reader.ReadFile(file)
		if err != nil {
			return err
		}
		helm.SetPath(fromFiles, p.Name, yaml.String(string(data)))
	}
	text, err := yaml.JSON(fromFiles, yaml.Modern)
	release.Values = append(release.Values, helm.Values{Data: own.Data}, helm.Values{Data: text})
	release.Layers = append(release.Layers, own)
	if len(options.FileParameters) > 0 {
		release.Layers = append(release.Layers, source.Layer{Data: text, Fixed: "a file parameter"})
	}
	return err
}

// resolve returns the path that a name in the helm options means, and what may read it. For a file in a chart
// that is not here, it returns no reader.
func (s *appSource) resolve(name string) (reader *source.Run, file string, _ error) {
	ref, rest, _ := strings.Cut(name, "/")
	if at, isRef := s.refs[ref]; isRef && ref != "$" {
		top, err := repositoryAt(s.run, at.RepoURL, at.TargetRevision)
		return s.run.Within(top), filepath.Join(top, s.expand(rest)), err
	}
	name = s.expand(name)
	switch {
	case source.IsUnknown(name), strings.Contains(name, "://"):
		return nil, "", source.Unseen("keep that file in Git, or "+source.FixListUnderTargets,
			"its values %.200s are not in Git", source.WithoutLogin(name))
	case s.folder == "":
		return nil, strings.TrimPrefix(name, "/"), nil
	case path.IsAbs(name):
		return s.reader, filepath.Join(s.top, name), nil
	}
	return s.reader, filepath.Join(s.folder, name), nil
}

func (s *appSource) addValueFiles(release *helm.Release, name string) error {
	optional := s.Helm.IgnoreMissingValueFiles
	reader, file, err := s.resolve(name)
	if err != nil || reader == nil {
		release.Values = append(release.Values, helm.Values{InChart: file, Optional: optional})
		return err
	}
	files := []string{file}
	if isGlob(name) {
		files = s.matches(reader, file)
	}
	if len(files) == 0 || !reader.Has(files[0]) {
		if optional {
			return nil
		}
		return finding.Errorf(s.locate("helm"), "its file of values %.200s does not exist", name).
			WithFix("correct the name, or set ignoreMissingValueFiles")
	}
	for _, file := range files {
		data, err := reader.ReadFile(file)
		if err != nil {
			return err
		}
		layer := source.Layer{Data: data, File: reader.DisplayPath(file), Rank: len(release.Layers)}
		if file == filepath.Join(s.folder, "values.yaml") {
			layer.Fixed = helm.DefaultValues
		}
		s.Step.Files = append(s.Step.Files, layer.File)
		release.Values = append(release.Values, helm.Values{Data: data})
		release.Layers = append(release.Layers, layer)
	}
	return nil
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// matches returns the files of a glob. It omits one that is also listed by name, which keeps that place in the order.
func (s *appSource) matches(reader *source.Run, glob string) (files []string) {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
	_ = reader.Walk(base, func(name string, entry fs.DirEntry) bool { // a missing folder has no match
		if !entry.IsDir() && doublestar.MatchUnvalidated(pattern, name) {
			files = append(files, filepath.Join(base, name))
		}
		return true
	})
	return slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(s.Helm.ValueFiles, func(name string) bool {
			_, listed, _ := s.resolve(name)
			return listed == file
		})
	})
}
