package helmfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Fields accounts for those of a release, with what it takes from helmDefaults.
var Fields = fields.Ledger{kube.HelmfileReleaseKind: {
	Followed: "name namespace labels chart directory version devel plainHttp installed condition kubeContext " +
		"kubeVersion apiVersions values secrets valuesPathPrefix skipSchemaValidation skipCRDs " +
		// helmfile itself has resolved these.
		"inherit valuesTemplate setTemplate installedTemplate conditionTemplate missingFileHandler " +
		"missingFileHandlerConfig",
	Inert: "adopt atomic cascade chartPath cleanupOnFail createNamespace deleteTimeout deleteWait description " +
		"disableAutoDetectedKubeVersionForDiff disableOpenAPIValidation disableValidation disableValidationOnInstall " +
		"enableDNS force forceConflicts helmStuckGrace historyMax hooks insecureSkipTLSVerify keyring kubedogBurst " +
		"kubedogQPS needs postRendererArgs recreatePods resolveOCIVersions rollbackOnFailure serverSide skipDeps " +
		"skipKinds skipRefresh suppressDiff suppressOutputLineRegex syncReleaseLabels takeOwnership timeout " +
		"trackFailOnError trackFailedLogs trackKinds trackLogs trackMode trackResources trackTimeout unitTests " +
		"updateStrategy verify verifyTemplate wait waitForJobs waitRetries waitTemplate diffArgs syncArgs",
	Unsupported: "args templateArgs dependencies env forceGoGetter forceNamespace jsonPatches postRenderer " +
		"reuseValues strategicMergePatches transformers",
	Parts: fields.Parts{"set": {Followed: "name value values file"}, "setString": {Followed: "name value values file"}},
}}

type releaseSpec struct {
	KubeVersion          yaml.Scalar `json:"kubeVersion"`
	APIVersions          []string    `json:"apiVersions"`
	SkipSchemaValidation bool        `json:"skipSchemaValidation"`
	SkipCRDs             bool        `json:"skipCRDs"`
	Set                  []setting   `json:"set"`
	SetString            []setting   `json:"setString"`
}

type setting struct {
	Name   string        `json:"name"`
	Value  yaml.Scalar   `json:"value"`
	Values []yaml.Scalar `json:"values"`
	File   string        `json:"file"`
}

// A release is one that is being built.
type release struct {
	helm.Release
	run *source.Run
	*source.Request
	resolved resolved
}

// planRelease takes only what a helmfile made: an object of this kind in a file could name any path.
func (b Builder) planRelease(run *source.Run, req *source.Request) *source.Build {
	origin := req.Item.Origin
	if req.Item.GroupKind() != kube.HelmfileReleaseKind || origin == nil || origin.Step.Kind != Kind {
		return nil
	}
	r := &release{Request: req}
	_ = yaml.Decode(yaml.Get(req.Item.Tree(), "resolved"), &r.resolved) // it was encoded from this type
	if context := r.resolved.Destination; context != "" {
		req.Step.Cluster = run.InContext(context)
	}
	r.run = run.To(req.Step.Cluster).Absolute()
	return &source.Build{Fields: Fields, Late: true, Make: func() (source.Output, error) { return r.build(b.Helm) }}
}

func (r *release) build(renderer *helm.Renderer) (source.Output, error) {
	spec, err := source.DecodeSpec[releaseSpec](r.Item)
	if err != nil {
		return source.Output{}, err
	}
	r.Release = helm.Release{
		Chart: r.resolved.Chart, Name: r.Item.Name, Namespace: r.Request.Namespace,
		KubeVersion: string(spec.KubeVersion), APIVersions: spec.APIVersions,
		SkipSchema: spec.SkipSchemaValidation, IncludeCRDs: !spec.SkipCRDs, SkipTests: true,
		Upgraded: true, InExpansion: true, Sensitive: r.Item.IsSensitive(),
	}
	switch {
	case strings.Contains(r.Chart.Name, "://") && !helm.HasMirror(r.run, r.Chart):
		return source.Output{}, r.run.NeedsMirror(r.Chart.Name)
	case r.run.IsDir(r.Path) && !r.run.Has(filepath.Join(r.Path, helm.ChartFile)):
		return source.Output{}, source.Unseen("name that folder as a path too",
			"its chart is a folder with no %s", helm.ChartFile)
	}
	if err := cmp.Or(r.addValues(), r.addSettings(spec.Set, false), r.addSettings(spec.SetString, true)); err != nil {
		return source.Output{}, err
	}
	rendered, err := renderer.Render(r.run, r.Release)
	if err != nil {
		return source.Output{Files: rendered.Files}, err
	}
	rendered.Place(r.Step, r.Sensitive)
	for _, o := range manifest.Objects(rendered.Documents) {
		o.PlaceIn(r.Release.Namespace)
		o.AddMetadata(map[string]string{"app.kubernetes.io/managed-by": "Helm"}, nil)
	}
	if r.Path == "" && helm.IsRange(r.Version) {
		rendered.Findings = append(slices.Clone(rendered.Findings), helm.RangeWarning(finding.Position{}, r.Chart))
	}
	return rendered.Output, nil
}

// escape keeps a text one value of --set, as helmfile does.
var escape = strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`).Replace

func (r *release) addSettings(settings []setting, asString bool) error {
	for _, s := range settings {
		set := helm.Setting{Path: escape(s.Name), Value: escape(string(s.Value)), AsString: asString}
		switch {
		case hidden.MatchString(set.Value):
			set.Value = source.Unknown
		case s.Value != "":
		case s.File != "":
			file := source.Resolve(r.resolved.Folder, s.File)
			data, err := r.run.ReadFile(file)
			if err != nil {
				return err
			}
			set.File = &helm.Values{Data: data}
			r.Step.Files = append(r.Step.Files, r.run.DisplayPath(file))
		case len(s.Values) > 0:
			var texts []string
			for _, value := range s.Values {
				texts = append(texts, escape(string(value)))
			}
			set.Value = "{" + strings.Join(texts, ",") + "}"
		default:
			continue
		}
		r.Set = append(r.Set, set)
		r.Layers = append(r.Layers, helm.SettingLayer(s.Name, "an entry of set"))
	}
	return nil
}

// PathsOf returns the files and folders that a release may read.
func PathsOf(deployer *manifest.Item) []string {
	var own resolved
	_ = yaml.Decode(yaml.Get(deployer.Tree(), "resolved"), &own) // it was encoded from this type
	if own.Files == nil && len(valuesOf(yaml.Get(deployer.Tree(), "spec"))) > 0 {
		own.Files = []string{own.Folder}
	}
	return slices.DeleteFunc(append(own.Files, own.Chart.Path), func(path string) bool { return path == "" })
}
