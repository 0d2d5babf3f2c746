package flux

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

type releaseSpec struct {
	commonSpec
	ReleaseName   string          `json:"releaseName"`
	Chart         chartTemplate   `json:"chart"`
	ChartRef      reference       `json:"chartRef"`
	ValuesFrom    []dataReference `json:"valuesFrom"`
	PostRenderers []struct {
		Kustomize patchSpec `json:"kustomize"`
	} `json:"postRenderers"`
	PostRenderStrategy string `json:"postRenderStrategy"`
	Upgrade            struct {
		DisableSchemaValidation bool `json:"disableSchemaValidation"`
	} `json:"upgrade"`
	Install struct {
		DisableSchemaValidation bool   `json:"disableSchemaValidation"`
		CRDs                    string `json:"crds"`
		SkipCRDs                bool   `json:"skipCRDs"`
	} `json:"install"`
}

// A release is a HelmRelease that is being built.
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
		Name:        spec.releaseName(d.Item.Name),
		Namespace:   cmp.Or(spec.TargetNamespace, d.Namespace),
		SkipTests:   len(spec.PostRenderers) == 0, // a patch may name a test
		Upgraded:    true,
		IncludeCRDs: spec.Install.CRDs != "Skip" && !spec.Install.SkipCRDs,
		SkipSchema:  spec.Install.DisableSchemaValidation || spec.Upgrade.DisableSchemaValidation,
		InExpansion: true,
		Sensitive:   d.Item.IsSensitive(),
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
	d.finish(rendered.Output, spec.commonSpec)
	rendered.Findings = slices.Concat(rendered.Findings, r.findings)
	return rendered.Output, nil
}

// releaseName returns the release's name, which Flux makes fit Helm's limit.
func (spec releaseSpec) releaseName(object string) string {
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

func (r *release) postRender(rendered helm.Rendered, spec releaseSpec) ([]*manifest.Document, error) {
	if len(spec.PostRenderers) == 0 || len(manifest.Items(rendered.Documents)) == 0 {
		return rendered.Documents, nil
	}
	var hooks []*manifest.Document
	if spec.PostRenderStrategy == "nohooks" {
		isOther := func(d *manifest.Document) bool { return !isHook(d) }
		hooks = slices.DeleteFunc(slices.Clone(rendered.Documents), isOther)
		rendered.Documents = slices.DeleteFunc(slices.Clone(rendered.Documents), isHook)
	}
	text := rendered.Text()
	for _, renderer := range spec.PostRenderers {
		var k types.Kustomization
		renderer.Kustomize.addTo(&k)
		r.findings = append(r.findings, renderer.Kustomize.warnOfUnknownTarget()...)
		// The chart's Secrets are left out, and a patch with no target fails if its object is missing.
		k.Patches = slices.DeleteFunc(k.Patches, func(patch types.Patch) bool {
			return patch.Target == nil && kindOf(patch) == kube.SecretKind.Kind
		})
		var err error
		if text, err = kustomize.Patch(text, k); err != nil {
			at := r.run.Locate(r.Item.Object, "spec", "postRenderers")
			return nil, finding.Errorf(at, "a post-renderer fails: %.600s", err.Error()).WithFix("correct its patches")
		}
	}
	documents, err := r.run.Parse("the post-renderers' output", text)
	return append(documents, hooks...), err
}

func isHook(d *manifest.Document) bool {
	return len(d.Items) == 1 && d.Items[0].Annotations["helm.sh/hook"] != ""
}
