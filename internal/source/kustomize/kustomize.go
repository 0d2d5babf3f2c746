// Package kustomize builds kustomizations with the embedded kustomize, which runs no plugins.
// It watches every file that kustomize reads, to record origins and to keep the limits on input.
package kustomize

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// Kind is what a kustomization is called in an origin.
const Kind = "kustomization"

// Builder builds the folders that have a kustomization.
type Builder struct {
	Remote Remote
	// Inflate renders an entry of helmCharts. Without it, kustomize refuses them.
	Inflate func(*source.Run, Chart) (Inflated, error)
}

// Options adjusts a build, as a controller does.
type Options struct {
	// Parent is the step of the deployer that asks for the build.
	Parent *kube.Step
	// MayBeEmpty lets the folder's own kustomization list nothing, as under Flux.
	MayBeEmpty bool
	// Served, if set, replaces what each entry of helmCharts says of the cluster, as under Argo CD.
	Served *Served
	// Generated stands for the kustomization of a folder that has none.
	Generated *types.Kustomization
	// Edit changes the folder's own kustomization before the build.
	Edit func(*types.Kustomization)
	// Rewrite changes the text of each object after the build, and may mark its origin.
	Rewrite func(built Built, text []byte, origin *kube.Origin) ([]byte, error)

	// checkout, if set, has the files that a kustomization may read beside those in and below its folder.
	checkout string
}

// Served is what charts see of a cluster. What is empty is the cluster's own.
type Served struct {
	KubeVersion string
	APIVersions []string
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, req *source.Request) *source.Build {
	if req.Item != nil {
		return nil
	}
	file := FileIn(&run.Disk, req.Folder)
	if file == "" {
		return nil
	}
	k := peek(&run.Disk, file)
	options := Options{
		Rewrite: func(_ Built, text []byte, _ *kube.Origin) ([]byte, error) { return run.Substitute(text), nil },
	}
	if len(run.Roots) == 0 {
		options.checkout = run.Checkout("")
	}
	return &source.Build{
		Kind:     Kind,
		File:     file,
		Includes: includes(k, req.Folder),
		Part:     k.Kind == types.ComponentKind,
		Make:     func() (source.Output, error) { return b.Build(run, req.Folder, options) },
	}
}

// Build builds a folder's kustomization. vpagen among its transformers is not run, but offers its config.
// It is safe for concurrent use.
func (b Builder) Build(run *source.Run, folder string, options Options) (source.Output, error) {
	result, err := b.shared(run, folder, options)
	output := result.Output
	output.Files, output.Findings = slices.Clip(output.Files), slices.Clip(output.Findings)
	if err != nil {
		return output, err
	}
	adopt := result.adopter(options.Parent)
	for _, built := range result.objects {
		origin, text := built.origin, built.text
		origin.Step = adopt(origin.Step)
		if options.Rewrite != nil {
			if text, err = options.Rewrite(built, text, &origin); err != nil {
				return output, atOrigin(&origin, err)
			}
		}
		documents, err := run.Parse(origin.Step.Position.File, text)
		if err != nil && origin.Sensitive {
			// The parser's own words may quote a part of the value.
			err = errors.New("with the values of a Secret in it, this is no valid object; quote its variables")
		}
		if err != nil {
			return output, atOrigin(&origin, err)
		}
		for _, o := range manifest.Objects(documents) {
			o.SetOrigin(&origin)
		}
		output.Documents = append(output.Documents, documents...)
	}
	return output, nil
}

func (b Builder) build(run *source.Run, folder string, options Options) (result, error) {
	customSchema, err := scanInclusions(&run.Disk, folder)
	if err != nil {
		return result{}, err
	}
	made, err := b.buildWith(&schemaLock{exclusive: customSchema}, run, folder, options)
	if errors.Is(err, errCustomSchema) {
		// The scan does not see remote bases, nor what the options add.
		return b.buildWith(&schemaLock{exclusive: true}, run, folder, options)
	}
	return made, err
}

func (b Builder) buildWith(lock *schemaLock, run *source.Run, folder string, options Options) (result, error) {
	lock.acquire()
	defer lock.release()
	d := newDisk(b, lock, run, folder)
	d.Options = options
	if d.Parent != nil {
		d.Parent = &kube.Step{Position: d.Parent.Position}
	}
	defer announce(permit{run, b.Remote})()
	built, err := d.build()
	sensitive := d.secrets.mark(run)
	d.output.SecretFiles = d.secrets.sources
	made := result{Output: d.output, parent: d.Parent, hasCharts: d.hasCharts}
	if err != nil {
		return made, err
	}
	for _, r := range built.Resources() {
		one := Built{Name: r.GetName(), Labels: r.GetLabels(), origin: *d.takeOrigin(r)}
		one.Kind.Group = r.GetGvk().Group
		one.Kind.Kind = r.GetKind()
		one.Annotations = r.GetAnnotations()
		one.origin.Sensitive = sensitive
		if one.text, err = r.AsYAML(); err != nil {
			problem := finding.Errorf(one.origin.Position(), "kustomize cannot write %s: %v", r.CurId(), err)
			return made, append(d.parseErrors, problem)
		}
		made.objects = append(made.objects, one)
	}
	return made, nil
}

func (d *disk) build() (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the kustomize command does
	// Flux has no restriction within a repository, and Argo CD may be set to have none. The disk confines it.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := runKustomize(options, d, source.Canonical(d.folder))
	if d.lock.refused {
		return nil, errCustomSchema
	}
	if len(d.problems) > 0 {
		return nil, d.problems.Sorted()
	}
	if err != nil {
		return nil, d.explain(err)
	}
	return built, nil
}

// Patch applies a kustomization that reads no files to a stream of objects, as a post-renderer does.
func Patch(objects []byte, k types.Kustomization) ([]byte, error) {
	for _, e := range entriesOf(&k) {
		if err := checkInline("", e.text); err != nil {
			return nil, err
		}
	}
	k.Resources = []string{"objects.yaml"}
	text, err := sigsyaml.Marshal(k)
	if err != nil {
		return nil, err
	}
	memory := filesys.MakeFsInMemory()
	err = errors.Join(memory.WriteFile("kustomization.yaml", text), memory.WriteFile(k.Resources[0], objects))
	if err != nil {
		return nil, err
	}
	lock := schemaLock{merges: true}
	lock.acquire()
	defer lock.release()
	built, err := runKustomize(krusty.MakeDefaultOptions(), memory, ".")
	if err != nil {
		return nil, errors.New(summarize(err))
	}
	return built.AsYaml()
}

// runKustomize turns a panic, which some malformed patches cause, into an error.
func runKustomize(options *krusty.Options, files filesys.FileSystem, folder string) (_ resmap.ResMap, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return krusty.MakeKustomizer(options).Run(files, folder)
}
