// Package kustomize builds kustomizations with the embedded kustomize, which runs no plugins.
// It watches every file that kustomize reads, to record origins and to keep the limits on input.
package kustomize

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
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

// Options adjusts a build, as a controller does. The zero value builds as the kustomize command would.
type Options struct {
	// Parent is the step of the deployer that asks for the build.
	Parent *kube.Step
	// AnyFile lifts the restriction of a kustomization to the files in and below its folder.
	AnyFile bool
	// Generated stands for the kustomization of a folder that has none.
	Generated *types.Kustomization
	// Edit changes the folder's own kustomization before the build.
	Edit func(*types.Kustomization)
	// Rewrite changes the text of each object after the build, and may mark its origin.
	Rewrite func(built *resource.Resource, text []byte, origin *kube.Origin) ([]byte, error)

	// awaitTurn, if set, is called before kustomize prints a warning.
	awaitTurn func()
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, site *source.Site) *source.Build {
	if site.Item != nil {
		return nil
	}
	file := FileIn(&run.Disk, site.Folder)
	if file == "" {
		return nil
	}
	k := peek(&run.Disk, file)
	return &source.Build{
		Kind: Kind, File: file, Includes: includes(k, site.Folder), Part: k.Kind == types.ComponentKind,
		Make: func() (source.Output, error) { return b.Build(run, site.Folder, Options{awaitTurn: site.AwaitTurn}) },
	}
}

// Build builds a folder's kustomization. vpagen among its transformers is not run, but offers its config.
// It is safe for concurrent use.
func (b Builder) Build(run *source.Run, folder string, options Options) (source.Output, error) {
	customSchema, err := scanInclusions(&run.Disk, folder)
	if err != nil {
		return source.Output{}, err
	}
	output, err := b.buildWith(&schemaLock{exclusive: customSchema}, run, folder, options)
	if errors.Is(err, errCustomSchema) {
		// The scan does not see remote bases, nor what the options add.
		return b.buildWith(&schemaLock{exclusive: true}, run, folder, options)
	}
	return output, err
}

func (b Builder) buildWith(lock *schemaLock, run *source.Run, folder string, options Options) (source.Output, error) {
	if lock.exclusive && options.awaitTurn != nil {
		options.awaitTurn() // waiting with the lock held would block the earlier builds
	}
	lock.acquire()
	defer lock.release()
	d := newDisk(b, lock, run, folder)
	d.Options = options
	built, err := d.build()
	if err != nil {
		return d.output, err
	}
	for _, made := range built.Resources() {
		origin := d.takeOrigin(made)
		text, err := made.AsYAML()
		if err != nil {
			return d.output, append(d.suspects, finding.Errorf(origin.Position(), "kustomize cannot write %s: %v", made.CurId(), err))
		}
		if options.Rewrite != nil {
			if text, err = options.Rewrite(made, text, origin); err != nil {
				return d.output, movedTo(origin, err)
			}
		}
		documents, err := run.Parse(origin.Step.Position.File, text)
		if err != nil && origin.Sensitive {
			// The parser's own words may quote a part of the value.
			err = errors.New("with the values of a Secret in it, this is no valid object; quote its variables")
		}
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

func (d *disk) build() (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the kustomize command does
	if d.AnyFile {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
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

// explain puts what is wrong in the files that kustomize's error names before that error, which may lack the line.
func (d *disk) explain(err error) error {
	named := slices.DeleteFunc(slices.Clone(d.suspects), func(f finding.Finding) bool { return !strings.Contains(err.Error(), filepath.Base(f.File)) })
	at, fix := finding.Position{}, "mend that; its controller would fail too"
	if file := FileIn(&d.run.Disk, d.folder); file != "" {
		at.File = d.run.Shown(file)
	}
	if d.Parent == nil {
		fix = "mend that; if the build needs plugins, pipe kustomize build into vpagen"
	}
	return append(named, finding.Errorf(at, "kustomize: %s", summarize(err)).WithFix(fix))
}

// quotedObject finds where kustomize goes on to print a whole object, which may be a Secret.
var quotedObject = regexp.MustCompile(` in object .*|( SecretGenerator) with config: .*`)

// summarize shortens in the middle, since kustomize gives the cause last.
func summarize(err error) string {
	const kept = 1000
	text := []rune(quotedObject.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "$1"))
	if len(text) > 2*kept {
		return string(text[:kept]) + " ... " + string(text[len(text)-kept:])
	}
	return string(text)
}

// Patch applies a kustomization that reads no files to a stream of objects, as a post-renderer does.
func Patch(objects []byte, k types.Kustomization) (_ []byte, err error) {
	for _, e := range entriesOf(&k) {
		if err := checkInline("", e.text); err != nil {
			return nil, err
		}
	}
	k.Resources = []string{"objects.yaml"}
	text, err := sigsyaml.Marshal(k)
	memory := filesys.MakeFsInMemory()
	if err := errors.Join(err, memory.WriteFile("kustomization.yaml", text), memory.WriteFile(k.Resources[0], objects)); err != nil {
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
