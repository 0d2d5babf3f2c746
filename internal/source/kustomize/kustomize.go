// Package kustomize builds kustomizations with the embedded kustomize, which runs no plugins.
// It watches every file that kustomize reads, to record origins and to keep the limits on input.
package kustomize

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// Kind is what a kustomization is called in an origin.
const Kind = "kustomization"

// Builder builds the folders that have a kustomization.
type Builder struct {
	// NoRemote refuses remote bases and files.
	NoRemote bool
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, site source.Site) *source.Build {
	file := FileIn(run.Disk, site.Folder)
	if file == "" {
		return nil
	}
	k := peek(run.Disk, file)
	return &source.Build{
		Kind: Kind, File: file, Includes: includes(k, site.Folder), Part: k.Kind == types.ComponentKind,
		Make: func() (source.Output, error) { return b.Build(run, site.Folder) },
	}
}

// library guards kustomize, which keeps its schema in package variables.
var library sync.Mutex

// Build builds a folder's kustomization. vpagen among its transformers is not run, but offers its config.
func (b Builder) Build(run *source.Run, folder string) (source.Output, error) {
	library.Lock()
	defer library.Unlock()
	d := newDisk(b, run, folder)
	built, err := d.build()
	if err != nil {
		return d.output, err
	}
	for _, resource := range built.Resources() {
		origin := d.takeOrigin(resource)
		text, err := resource.AsYAML()
		if err != nil {
			return d.output, append(d.suspects, finding.Errorf(origin.Position(), "kustomize cannot write %s: %v", resource.CurId(), err))
		}
		documents, err := run.Parse(origin.Step.Position.File, text)
		if err != nil {
			return d.output, movedTo(origin, err)
		}
		for _, o := range manifest.Objects(documents) {
			o.SetOrigin(origin)
		}
		d.output.Documents = append(d.output.Documents, documents...)
	}
	return d.output, nil
}

// movedTo puts the problems of a built object at its source, since the built text is in no file.
func movedTo(origin *kube.Origin, err error) error {
	problems := finding.From(err)
	for i := range problems {
		problems[i].Position = origin.Position()
	}
	return problems
}

func (d *disk) build() (built resmap.ResMap, err error) {
	if err := checkInclusions(d.run.Disk, d.folder); err != nil {
		return nil, err
	}
	defer func() {
		// kustomize panics on some malformed patches.
		if cause := recover(); cause != nil {
			err = d.explain(fmt.Errorf("%v", cause))
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the kustomize command does
	built, err = krusty.MakeKustomizer(options).Run(d, source.Canonical(d.folder))
	if len(d.problems) > 0 {
		return nil, d.problems.Sorted()
	}
	if err != nil {
		return nil, d.explain(err)
	}
	return built, nil
}

// explain puts what is wrong in the files that kustomize's error names before that error, which may lack the line.
func (d *disk) explain(err error) error {
	named := slices.DeleteFunc(slices.Clone(d.suspects), func(f finding.Finding) bool { return !strings.Contains(err.Error(), filepath.Base(f.File)) })
	cause := strings.Join(strings.Fields(err.Error()), " ")
	return append(named, finding.Errorf(finding.Position{File: FileIn(d.run.Disk, d.folder)}, "kustomize: %.2000s", cause).
		WithFix("mend that; if the build needs plugins or Helm, pipe kustomize build into vpagen"))
}
