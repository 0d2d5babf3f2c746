package flux

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// chartSpec is that of a HelmChart, or of the one that a HelmRelease has made.
type chartSpec struct {
	Chart                    string      `json:"chart"`
	Version                  yaml.Scalar `json:"version"`
	SourceRef                reference   `json:"sourceRef"`
	ValuesFiles              []string    `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool        `json:"ignoreMissingValuesFiles"`
	// Older APIs have this.
	ValuesFile string `json:"valuesFile"`
}

// chartTemplate is the HelmChart or the OCIRepository that a HelmRelease has made.
type chartTemplate struct {
	Kind string `json:"kind"`
	Spec struct {
		chartSpec
		sourceSpec
	} `json:"spec"`
}

func (r *release) findChart(spec releaseSpec) error {
	ref := spec.ChartRef.in(r.Request.Namespace)
	switch {
	case spec.Chart.Kind == ociRepository:
		return r.useOCI(spec.Chart.Spec.sourceSpec, r.Item, "spec", "chart", "spec", "ref")
	case spec.Chart.Spec.Chart != "":
		return r.useChart(spec.Chart.Spec.chartSpec, r.Item, r.Request.Namespace, "spec", "chart", "spec", "version")
	case ref.Name == "":
		return errors.New("it has neither chart nor chartRef; add one")
	case ref.Kind == externalArtifact:
		return r.useFiles(ref, chartSpec{Chart: "."})
	}
	item, err := r.Find(ref.key())
	r.Chart = helm.Chart{Name: ref.Name}
	switch {
	case err != nil, item == nil && helm.HasMirror(r.run, r.Chart):
		return err
	case item == nil:
		return notInView(ref, ref.Name)
	case ref.Kind == helmChart:
		chart, err := source.DecodeSpec[chartSpec](item)
		if err != nil {
			return err
		}
		return r.useChart(chart, item, ref.Namespace, "spec", "version")
	}
	repository, err := source.DecodeSpec[sourceSpec](item)
	if err != nil {
		return err
	}
	return r.useOCI(repository, item, "spec", "ref")
}

// useOCI takes a chart that is an artifact. holder is the object that has the spec, with the ref at refPath.
func (r *release) useOCI(spec sourceSpec, holder *manifest.Item, refPath ...string) error {
	r.Chart = helm.AsChart(spec.artifact())
	r.warnOfRange(holder, refPath...)
	if spec.Ignore == "" || source.IsUnknown(spec.URL, r.Version) {
		return nil
	}
	files, err := r.Helm.Files(r.run, r.Chart)
	if err != nil {
		return err
	}
	// The rules see a packed chart in the folder of its name.
	packed := source.Files{}
	for name, data := range files {
		packed[path.Join(r.Chart.Name, name)] = data
	}
	top, err := r.run.Write(packed, func(name string) string { return name })
	if err != nil {
		return err
	}
	from, err := r.packed(top, spec)
	r.reader, r.Chart = from.reader(r.run), helm.Chart{Path: from.resolve(r.Chart.Name)}
	return err
}

// useChart takes a chart from its source. holder is the object that has the spec, with the version at versionPath.
func (r *release) useChart(spec chartSpec, holder *manifest.Item, namespace string, versionPath ...string) error {
	ref := spec.SourceRef.in(namespace)
	if spec.ValuesFile != "" {
		spec.ValuesFiles = append([]string{spec.ValuesFile}, spec.ValuesFiles...)
	}
	if ref.Kind != helmRepository {
		return r.useFiles(ref, spec)
	}
	item, repository, err := r.findSource(ref)
	r.Chart = helm.Chart{
		Repository: repository.URL,
		Name:       spec.Chart,
		Version:    string(spec.Version),
		Host:       helm.ByFlux,
		PlainHTTP:  repository.Insecure,
	}
	if err == nil && item == nil && !helm.HasMirror(r.run, r.Chart) {
		return notInView(ref, spec.Chart)
	}
	for _, name := range spec.ValuesFiles {
		r.OwnValues = append(r.OwnValues, helm.Values{InChart: name, Optional: spec.IgnoreMissingValuesFiles})
	}
	r.warnOfRange(holder, versionPath...)
	return err
}

// useFiles takes a chart that is among a source's files.
func (r *release) useFiles(ref reference, spec chartSpec) error {
	from, err := r.artifactOf(ref, spec.Chart, 0)
	byName := helm.Chart{Name: path.Base(spec.Chart)}
	if finding.IsWarning(err) && helm.HasMirror(r.run, byName) {
		r.Chart = byName
		for _, name := range spec.ValuesFiles {
			inChart := strings.TrimPrefix(path.Clean(name), path.Clean(spec.Chart)+"/")
			r.OwnValues = append(r.OwnValues, helm.Values{InChart: inChart, Optional: spec.IgnoreMissingValuesFiles})
		}
		return nil
	}
	if err != nil {
		return err
	}
	r.reader = from.reader(r.run)
	r.Chart = helm.Chart{Path: from.resolve(spec.Chart)}
	// An artifact of a chart may have it in a folder of its name.
	if entries, _ := r.reader.ReadDir(r.Path); len(entries) == 1 && entries[0].IsDir() {
		r.Path = filepath.Join(r.Path, entries[0].Name())
	}
	if !r.reader.Has(r.Path) && !r.reader.LeavesOut(r.Path) && !source.IsUnknown(r.Path) {
		return fmt.Errorf("its chart %.200s is not in its source, %s; correct the path", spec.Chart, from.name)
	}
	for _, name := range spec.ValuesFiles {
		var values helm.Values
		if file := from.resolve(name); r.reader.Has(file) || !spec.IgnoreMissingValuesFiles {
			values.File = r.reader.DisplayPath(file)
			r.Step.Files = append(r.Step.Files, values.File)
			if values.Data, err = r.reader.ReadFile(file); err != nil {
				return err
			}
		}
		r.OwnValues = append(r.OwnValues, values)
	}
	return nil
}

func (r *release) warnOfRange(holder *manifest.Item, versionPath ...string) {
	if helm.IsRange(r.Version) && !source.IsUnknown(r.Version) {
		r.findings = append(r.findings, helm.RangeWarning(r.run.Locate(holder.Object, versionPath...), r.Chart))
	}
}
