package flux

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

type kustomizationSpec struct {
	commonSpec
	SourceRef               reference `json:"sourceRef"`
	Path                    string    `json:"path"`
	NamePrefix              string    `json:"namePrefix"`
	NameSuffix              string    `json:"nameSuffix"`
	Components              []string  `json:"components"`
	IgnoreMissingComponents bool      `json:"ignoreMissingComponents"`
	patchSpec
	PostBuild *postBuild `json:"postBuild"`
}

// patchSpec is what a Kustomization and a post-renderer can change.
type patchSpec struct {
	Patches []struct {
		Patch  string          `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patches"`
	// Older APIs have these two.
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902       []struct {
		Patch  json.RawMessage `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patchesJson6902"`
	Images []struct {
		Name    string      `json:"name"`
		NewName string      `json:"newName"`
		NewTag  yaml.Scalar `json:"newTag"`
		Digest  string      `json:"digest"`
	} `json:"images"`
}

func (p patchSpec) addTo(k *types.Kustomization) {
	for _, patch := range p.Patches {
		k.Patches = append(k.Patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	for _, patch := range p.PatchesStrategicMerge {
		k.Patches = append(k.Patches, types.Patch{Patch: string(patch)})
	}
	for _, patch := range p.PatchesJSON6902 {
		k.Patches = append(k.Patches, types.Patch{Patch: string(patch.Patch), Target: patch.Target})
	}
	for _, image := range p.Images {
		k.Images = append(k.Images, types.Image{
			Name:    image.Name,
			NewName: image.NewName,
			NewTag:  string(image.NewTag),
			Digest:  image.Digest,
		})
	}
}

// warnOfUnknownTarget warns of a patch that matches nothing here, but may in the cluster.
func (p patchSpec) warnOfUnknownTarget() finding.List {
	for _, patch := range p.Patches {
		if patch.Target != nil && source.IsUnknown(patch.Target.String()) {
			return finding.List{checks.ClusterValue.Finding(finding.Position{}, source.FixSetInGit,
				"only the cluster knows the target of a patch, so it is not applied")}
		}
	}
	return nil
}

func (d deployer) buildKustomization() (source.Output, error) {
	spec, err := source.DecodeSpec[kustomizationSpec](d.Item)
	if err != nil {
		return source.Output{}, err
	}
	if source.IsUnknown(append(spec.Components, spec.Path)...) {
		return source.Output{}, source.Unseen(source.FixCommitValue, "only the cluster knows its path")
	}
	if match := expressionStart.FindStringSubmatch(spec.Path); match != nil && len(d.Item.Deployers()) == 0 {
		d.run.Want("variables", match[1])
		return source.Output{}, source.Unseen("set it under variables for this cluster, in the config",
			"only the cluster knows %s in its path", match[1])
	}
	variables, err := d.variablesOf(spec.PostBuild)
	if err != nil {
		return source.Output{}, err
	}
	from, err := d.artifactOf(spec.SourceRef.in(d.Namespace), spec.Path, 0)
	if err != nil {
		return source.Output{}, err
	}
	run := from.reader(d.run)
	folder := from.resolve(spec.Path)
	if run.WillCreate(folder) {
		return source.Output{}, nil
	}
	at := func() finding.Position { return d.run.Locate(d.Item.Object, "spec", "path") }
	switch {
	case run.LeavesOut(folder):
		return source.Output{}, finding.Errorf(at(), "its path is %.200s, but %v", spec.Path, source.ErrLeftOut).
			WithFix("correct the path, or the rules")
	case !run.IsDir(folder):
		return source.Output{}, finding.Errorf(at(), "its path %.200s is no folder of its source, %s",
			spec.Path, from.name).
			WithFix("correct it; it starts at the top of the repository, which --mirror URL=PATH can name")
	}
	options := kustomize.Options{
		Parent:     d.Step,
		MayBeEmpty: true,
		Edit:       func(k *types.Kustomization) { spec.edit(k, run, folder) },
	}
	if variables != nil {
		options.Rewrite = variables.substitute
	}
	if kustomize.FileIn(&run.Disk, folder) == "" {
		if options.Generated, err = generate(run, folder); err != nil {
			return source.Output{}, err
		}
	}
	made, err := d.Kustomize.Build(run, folder, options)
	for _, o := range manifest.Objects(made.Documents) {
		// Its patches may have carried a Secret's value along.
		o.Origin.Sensitive = o.Origin.Sensitive || d.Item.IsSensitive()
	}
	made.Findings = append(made.Findings, spec.warnOfUnknownTarget()...)
	if variables != nil {
		made.Findings = append(made.Findings, variables.findings...)
		made.Variables = variables.holders
	}
	if Entry(from.top, d.Item) != "" || isMadeBy(d.Item, kube.FluxInstanceKind) {
		made.LeavesOut = func(file string) bool { return source.Contains(folder, file) && run.LeavesOut(file) }
	}
	d.finish(made, spec.commonSpec)
	return made, err
}

// edit changes the folder's own kustomization, as Flux does: what both set is replaced, and not added to.
func (spec kustomizationSpec) edit(k *types.Kustomization, run *source.Run, folder string) {
	k.Namespace = cmp.Or(spec.TargetNamespace, k.Namespace)
	k.NamePrefix = cmp.Or(spec.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(spec.NameSuffix, k.NameSuffix)
	spec.addTo(k)
	for _, component := range spec.Components {
		if !spec.IgnoreMissingComponents || run.Has(filepath.Join(folder, component)) {
			k.Components = append(k.Components, component)
		}
	}
}

// generate makes the kustomization of a folder that has none: its YAML files, and the folders below that have one.
func generate(run *source.Run, folder string) (*types.Kustomization, error) {
	k := &types.Kustomization{MetaData: &types.ObjectMeta{Name: kustomize.Kind}}
	err := run.Walk(folder, func(name string, entry fs.DirEntry) bool {
		path := filepath.Join(folder, name)
		switch {
		case entry.IsDir():
			if kustomize.FileIn(&run.Disk, path) == "" {
				return true
			}
		case filepath.Ext(name) != ".yaml" && filepath.Ext(name) != ".yml":
			return false
		// Flux fails on other YAML unless a rule ignores it. That rule may be out of view, so assume that there is one.
		case !run.IsOutput(path) && !holdsObjects(run, path):
			return false
		}
		k.Resources = append(k.Resources, "./"+name)
		return false
	})
	return k, err
}

// holdsObjects is true for a file that cannot be read, so that the build says why.
func holdsObjects(run *source.Run, path string) bool {
	data, err := run.ReadFile(path)
	return err != nil || source.HoldsObjects(path, data)
}
