package flux

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

type releaseSpec struct {
	common
	ReleaseName string `json:"releaseName"`
	Chart       struct {
		Spec chartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef      reference       `json:"chartRef"`
	ValuesFrom    []dataReference `json:"valuesFrom"`
	PostRenderers []struct {
		Kustomize patchSpec `json:"kustomize"`
	} `json:"postRenderers"`
	Install struct {
		DisableSchemaValidation bool `json:"disableSchemaValidation"`
	} `json:"install"`
}

// chartSpec is that of a HelmChart, or of the one that a HelmRelease has made.
type chartSpec struct {
	Chart                    string      `json:"chart"`
	Version                  yaml.Scalar `json:"version"`
	SourceRef                reference   `json:"sourceRef"`
	ValuesFiles              []string    `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool        `json:"ignoreMissingValuesFiles"`
}

// A release is a HelmRelease on its way to Helm.
type release struct {
	deployer
	helm.Release
	// reader reads the chart, if that is in a repository's files.
	reader   *source.Run
	findings finding.List
}

func (d deployer) buildRelease() (source.Output, error) {
	spec, err := source.DecodeSpec[releaseSpec](d.Item)
	if err != nil {
		return source.Output{}, err
	}
	r := &release{deployer: d, reader: d.run, Release: helm.Release{
		Name: spec.nameOf(d.Item.Name), Namespace: cmp.Or(spec.TargetNamespace, d.Namespace),
		SkipTests: true, SkipSchema: spec.Install.DisableSchemaValidation, InExpansion: true, Sensitive: d.Item.IsSensitive(),
	}}
	if err := r.findChart(spec); err != nil {
		return source.Output{}, err
	}
	if err := r.gatherValues(spec.ValuesFrom); err != nil {
		return source.Output{}, err
	}
	rendered, err := d.Helm.Render(r.reader, r.Release)
	if err == nil {
		rendered.Documents, err = r.postRender(rendered, spec)
	}
	if err != nil {
		return source.Output{Files: rendered.Files}, err
	}
	rendered.Place(d.Step, r.Sensitive)
	for _, o := range manifest.Objects(rendered.Documents) {
		o.PlaceIn(r.Namespace)
		o.AddMetadata(map[string]string{"app.kubernetes.io/managed-by": "Helm"}, nil)
	}
	d.finish(rendered.Output, spec.common)
	rendered.Findings = slices.Concat(rendered.Findings, r.findings)
	return rendered.Output, nil
}

// nameOf returns the release's name, which Flux makes fit Helm's limit.
func (spec releaseSpec) nameOf(object string) string {
	const longest, kept, digits = 53, 40, 12
	name := cmp.Or(spec.ReleaseName, strings.TrimPrefix(spec.TargetNamespace+"-"+object, "-"))
	switch {
	case len(name) <= longest:
		return name
	case source.IsUnknown(name):
		return source.Unknown
	}
	sum := sha256.Sum256([]byte(name))
	return name[:kept] + "-" + hex.EncodeToString(sum[:])[:digits]
}

func (r *release) findChart(spec releaseSpec) error {
	ref := spec.ChartRef.in(r.Site.Namespace)
	switch {
	case spec.Chart.Spec.Chart != "":
		return r.useChart(spec.Chart.Spec, r.Item, r.Site.Namespace, "spec", "chart", "spec", "version")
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
	return r.useOCI(item)
}

func (r *release) useOCI(repository *manifest.Item) error {
	spec, err := source.DecodeSpec[sourceSpec](repository)
	folder, name := path.Split(strings.TrimSuffix(spec.URL, "/"))
	r.Chart = helm.Chart{
		Repository: strings.TrimSuffix(folder, "/"), Name: name, PlainHTTP: spec.Insecure,
		Digest: spec.Ref.Digest, Version: string(cmp.Or(spec.Ref.SemVer, spec.Ref.Tag, "latest")),
	}
	if r.Digest == "" {
		r.warnOfRange(repository, "spec", "ref")
	}
	return err
}

// useChart takes the object that has the spec, and the path of the version in that.
func (r *release) useChart(spec chartSpec, holder *manifest.Item, namespace string, versionPath ...string) error {
	ref := spec.SourceRef.in(namespace)
	if ref.Kind != helmRepository {
		return r.useFiles(ref, spec)
	}
	item, repository, err := r.findSource(ref)
	r.Chart = helm.Chart{Repository: repository.URL, Name: spec.Chart, Version: string(spec.Version), PlainHTTP: repository.Insecure}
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
	if byName := (helm.Chart{Name: path.Base(spec.Chart)}); finding.IsWarning(err) && helm.HasMirror(r.run, byName) {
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
	r.reader, r.Chart = r.run.Within(from.top), helm.Chart{Path: from.resolve(spec.Chart)}
	// An artifact of a chart may have it in a folder of its name.
	if entries, _ := r.reader.ReadDir(r.Path); len(entries) == 1 && entries[0].IsDir() {
		r.Path = filepath.Join(r.Path, entries[0].Name())
	}
	if !r.reader.Has(r.Path) && !source.IsUnknown(r.Path) {
		return fmt.Errorf("its chart %.200s is not in its source, %s; correct the path", spec.Chart, from.name)
	}
	for _, name := range spec.ValuesFiles {
		var values helm.Values
		if file := from.resolve(name); r.reader.Has(file) || !spec.IgnoreMissingValuesFiles {
			r.Step.Files = append(r.Step.Files, r.reader.Shown(file))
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

func (r *release) postRender(rendered helm.Rendered, spec releaseSpec) ([]*manifest.Document, error) {
	if len(spec.PostRenderers) == 0 || len(manifest.Items(rendered.Documents)) == 0 {
		return rendered.Documents, nil
	}
	text := rendered.Text()
	for _, renderer := range spec.PostRenderers {
		var k types.Kustomization
		renderer.Kustomize.addTo(&k)
		r.findings = append(r.findings, renderer.Kustomize.warnOfUnknownTarget()...)
		// The chart's Secrets are left out, and a patch that names its own target fails without it.
		k.Patches = slices.DeleteFunc(k.Patches, func(patch types.Patch) bool {
			root, _ := yaml.ParseOne("", []byte(patch.Patch))
			return patch.Target == nil && yaml.Text(root, "kind") == kube.SecretKind.Kind
		})
		var err error
		if text, err = kustomize.Patch(text, k); err != nil {
			return nil, finding.Errorf(r.run.Locate(r.Item.Object, "spec", "postRenderers"), "a post-renderer fails: %.600s", err.Error()).WithFix("correct its patches")
		}
	}
	return r.run.Parse("the post-renderers' output", text)
}
