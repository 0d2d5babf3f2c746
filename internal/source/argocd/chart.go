package argocd

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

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
		KubeVersion: withoutSuffix(string(options.KubeVersion)),
		APIVersions: options.APIVersions,
		OnlyAPIs:    len(options.APIVersions) > 0,
		SkipSchema:  options.SkipSchemaValidation,
		SkipTests:   true,
		IncludeCRDs: !options.SkipCRDs,
		InExpansion: true,
		Sensitive:   s.Item.IsSensitive(),
	}
	if err := s.addValues(&release); err != nil {
		return source.Output{}, err
	}
	if err := s.addParameters(&release); err != nil {
		return source.Output{}, err
	}
	rendered, err := s.Builder.Helm.Render(s.reader, release)
	if err != nil {
		return source.Output{Files: rendered.Files}, err
	}
	rendered.Place(s.Step, release.Sensitive)
	if s.folder == "" && helm.IsRange(release.Version) {
		warning := helm.RangeWarning(s.locate("targetRevision"), release.Chart)
		rendered.Findings = append(slices.Clone(rendered.Findings), warning)
	}
	return rendered.Output, nil
}

func (s *appSource) chart() helm.Chart {
	chart := helm.Chart{Repository: s.RepoURL, Name: s.Chart, Version: string(s.TargetRevision), Host: helm.ByArgoCD}
	switch {
	case s.folder != "":
		return helm.Chart{Path: s.folder}
	case s.isArtifact():
		return helm.AsChart(s.artifact())
	case !strings.Contains(s.RepoURL, "://"):
		chart.Repository = "oci://" + s.RepoURL
	}
	return chart
}

// withoutSuffix cuts off what a provider adds to a version, which a chart would take for a pre-release.
func withoutSuffix(kubeVersion string) string {
	if parsed, err := version.ParseGeneric(kubeVersion); err == nil {
		return parsed.String()
	}
	return kubeVersion
}

func (s *appSource) addParameters(release *helm.Release) error {
	for _, p := range s.Helm.Parameters {
		value := escapeCommas(s.expand(string(p.Value)))
		release.Set = append(release.Set, helm.Setting{Path: p.Name, Value: value, AsString: p.ForceString})
		release.Layers = append(release.Layers, helm.SettingLayer(p.Name, "a parameter"))
	}
	for _, p := range s.Helm.FileParameters {
		file, err := s.resolve(p.Path)
		if err != nil {
			return err
		}
		values, err := s.read(file)
		if err != nil {
			return err
		}
		release.Set = append(release.Set, helm.Setting{Path: p.Name, File: &values})
		release.Layers = append(release.Layers, helm.SettingLayer(p.Name, "a file parameter"))
	}
	return nil
}

var comma = regexp.MustCompile(`\\?,`)

// escapeCommas keeps a parameter one value, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return comma.ReplaceAllString(value, `\,`)
}
