// Package helm renders charts with the user's own helm program. It gets them from folders,
// mirrors and repositories, and keeps downloads and renders in a cache.
package helm

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Kind is what a chart is called in an origin.
const Kind = "chart"

// Renderer renders releases. It is safe for concurrent use.
type Renderer struct {
	// Tenant is true if the charts are not trusted, as in Argo CD's plugin.
	Tenant      bool
	NoDownloads bool
}

// Release is a chart, and what it is rendered with.
type Release struct {
	Chart
	// Name defaults to Helm's own placeholder. NameTemplate is Helm's flag of that name.
	Name, NameTemplate, Namespace string
	// Values are in order of precedence, the lowest first. Set outranks them all.
	Values []Values
	Set    []Setting
	// OwnValues, if any, replace the chart's values.yaml.
	OwnValues []Values
	// Layers says where all those values are written.
	Layers []source.Layer

	KubeVersion string
	// APIVersions are served beside the cluster's own, unless they are the OnlyAPIs.
	APIVersions                                 []string
	OnlyAPIs                                    bool
	IncludeCRDs, SkipTests, NoHooks, SkipSchema bool

	// Upgraded is true if Helm itself keeps the release running. Argo CD and kustomize always render a first install.
	Upgraded bool
	// InExpansion is true if the objects are for the checks alone. The chart's Secrets are then left out.
	InExpansion bool
	// InKustomization is true for an entry of helmCharts, whose CRDs are objects like any other.
	InKustomization bool
	// Sensitive is true if a value is from a Secret. Nothing is then cached, and Helm's errors are not quoted.
	Sensitive bool
	// Incomplete is true if there are more values, which only the cluster has.
	Incomplete bool
}

// Values is one file of values: Data, or else the chart's own file of the name InChart.
type Values struct {
	Data []byte
	// File names the Data in an error.
	File     string
	InChart  string
	Optional bool
}

// Setting is one --set or --set-string, or a --set-file if it has a File.
type Setting struct {
	Path, Value string
	AsString    bool
	File        *Values
}

// Rendered is what Helm made of a release.
type Rendered struct {
	source.Output
	// definitions are the CRDs that an expansion's release installs before its other objects.
	definitions []*manifest.Document
	// folder is empty unless the chart is among the user's files.
	folder      string
	differences differences
	chart       *kube.Chart
}

// Text returns the objects as a stream.
func (r *Rendered) Text() []byte {
	var out yaml.Stream
	for _, document := range r.Documents {
		// This cannot fail: with nothing dropped, nothing is encoded.
		_ = document.AppendTo(&out, func(*manifest.Item) bool { return false })
	}
	return out.Bytes()
}

// Files returns a chart's files, which must not be changed.
func (r *Renderer) Files(run *source.Run, chart Chart) (source.Files, error) {
	b, err := r.loadKnown(run, chart)
	if err != nil {
		return nil, err
	}
	return b.files, nil
}

func (r *Renderer) loadKnown(run *source.Run, chart Chart) (*bundle, error) {
	if source.IsUnknown(chart.Path, chart.Repository, chart.Name, chart.Version) {
		return nil, source.Unseen(source.FixCommitValue, "only the cluster knows its chart, or the chart's version")
	}
	return r.load(run, chart, 0)
}

// placeholderName is what helm template calls a release that has no name.
const placeholderName = "release-name"

// Render renders a release. Its errors and warnings have no position unless a file is at fault.
func (r *Renderer) Render(run *source.Run, release Release) (Rendered, error) {
	if r.Tenant && strings.Contains(release.NameTemplate, "{{") {
		return Rendered{}, errors.New("a nameTemplate can read the plugin's environment; use releaseName")
	}
	chart, err := r.loadKnown(run, release.Chart)
	if err != nil {
		return Rendered{}, err
	}
	rendered := Rendered{Output: source.Output{Files: chart.read, Findings: chart.findings}, folder: chart.folder}
	call, err := r.prepare(run, chart, release)
	if err != nil {
		return rendered, err
	}
	if rendered.Documents, rendered.differences, err = call.probe(); err != nil {
		return rendered, err
	}
	if release.InExpansion && !release.InKustomization {
		all := rendered.Documents
		rendered.Documents = slices.DeleteFunc(slices.Clone(all), isDefinition)
		rendered.definitions = slices.DeleteFunc(all, func(d *manifest.Document) bool { return !isDefinition(d) })
	}
	rendered.Findings = slices.Concat(rendered.Findings, rendered.differences.findings())
	rendered.chart = &kube.Chart{Name: readMetadata(chart.files, ChartFile).Name}
	rendered.Releases = map[*kube.Chart]*source.Release{
		rendered.chart: {
			Layers:    release.Layers,
			Chart:     call.chart.files,
			Folder:    chart.folder,
			Documents: rendered.Documents,
			Render:    call.renderAgain,
		},
	}
	if release.Name == "" && release.NameTemplate == "" {
		rendered.Findings = append(rendered.Findings, warnOfPlaceholder(rendered.Documents)...)
	}
	return rendered, nil
}

func warnOfPlaceholder(documents []*manifest.Document) finding.List {
	for _, o := range manifest.Objects(documents) {
		if _, isWorkload := kube.BuiltinKind(o.GroupKind()); isWorkload && strings.Contains(o.Name, placeholderName) {
			return finding.List{checks.ClusterValue.Finding(finding.Position{}, "pass --release, or set releaseName",
				"the release has no name, so a workload is called %s", o.Name)}
		}
	}
	return nil
}

var sourceComment = regexp.MustCompile(`(?m)^# Source: [^/\n]+/(.+?)\r?$`)

// Place gives each object its origin. It stands at the deployer if there is one, and else at its template.
func (r *Rendered) Place(step *kube.Step, sensitive bool) {
	r.Documents = slices.Concat(r.definitions, r.Documents)
	r.differences.applyTo(r.Documents)
	step.Files = append(step.Files, r.Files...)
	for _, item := range manifest.Items(r.Documents) {
		origin := &kube.Origin{Step: step, Chart: r.chart, Rendered: item.Ref, Sensitive: sensitive}
		if match := sourceComment.FindSubmatch(item.Text()); match != nil && r.folder != "" {
			if file := filepath.Join(r.folder, string(match[1])); slices.Contains(r.Files, file) {
				origin.Written = &kube.Object{Ref: item.Ref, Position: finding.Position{File: file}}
			}
		}
		item.SetOrigin(origin)
		if step.Deployer != nil {
			item.MoveTo(step.Position)
		}
	}
}
