package rightsize

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// A sourceFile is a file as it is on disk, unbuilt.
type sourceFile struct {
	// realPath is absolute, and has no links.
	path, realPath string
	// draft is the edited text, in UTF-8.
	data, draft []byte
	// workloads may be whole ones, or patches.
	workloads []*kube.Object
	editor    *yamledit.File
}

// A definition is an object as it is written in a file.
type definition struct {
	*kube.Object
	file *sourceFile
}

// origins are the definitions that a workload is made of.
type origins struct {
	// base has no Object if no file here defines the workload; baseErr then says why.
	base    definition
	baseErr error
	patches []definition
}

// A tracer follows built objects back to their files.
type tracer struct {
	// files has one entry for a file, whatever path leads to it.
	files  map[string]*sourceFile
	builds map[*source.Build]*buildIndex
}

type kindName struct{ kind, name string }

type buildIndex struct {
	built map[kindName]bool
	// patches are the definitions in the files that gave no object of their own.
	patches []definition
}

func (t *tracer) open(path string) (*sourceFile, error) {
	key := source.Canonical(path)
	if t.files[key] != nil {
		return t.files[key], nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f := &sourceFile{path: path, realPath: key}
	if f.data, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	if f.editor, err = yamledit.Open(path, f.data); err != nil {
		return nil, err
	}
	documents, _ := manifest.Reader{}.Read(path, f.data) // a build also reads files that hold no objects
	f.workloads = slices.DeleteFunc(manifest.Objects(documents), func(o *kube.Object) bool { return o.Workload == nil })
	t.files[key] = f
	return f, nil
}

func (t *tracer) trace(w *workload) (found origins) {
	if w.Position.File == "stdin" && w.build == nil {
		return origins{base: definition{Object: w.Object}, baseErr: errors.New("it was read from stdin")}
	}
	file, err := t.open(w.Position.File)
	if w.build == nil {
		return origins{base: definition{w.Object, file}, baseErr: err}
	}
	if err != nil {
		return origins{baseErr: err}
	}
	index := t.index(w.build)
	if found.base, found.baseErr = index.baseOf(w, file); found.baseErr != nil {
		return found
	}
	for _, patch := range index.patches {
		// A patch calls its target by its first name, or by a later one.
		if patch.Kind == w.Kind && strings.Contains(w.Name, patch.Name) && strings.Contains(patch.Name, found.base.Name) &&
			(patch.Namespace == "" || patch.Namespace == w.Namespace || patch.Namespace == found.base.Namespace) {
			found.patches = append(found.patches, patch)
		}
	}
	return found
}

func (t *tracer) index(build *source.Build) *buildIndex {
	if t.builds[build] != nil {
		return t.builds[build]
	}
	index, seen := &buildIndex{built: map[kindName]bool{}}, map[string]bool{}
	for _, o := range build.Objects {
		index.built[kindName{o.Kind, o.Name}], seen[o.Position.File] = true, true
	}
	for _, path := range build.Files {
		if seen[path] {
			continue
		}
		seen[path] = true
		if file, err := t.open(path); err == nil {
			for _, o := range file.workloads {
				index.patches = append(index.patches, definition{o, file})
			}
		}
	}
	t.builds[build] = index
	return index
}

// baseOf finds a built workload in the file that kustomize says it came from.
func (x *buildIndex) baseOf(w *workload, file *sourceFile) (definition, error) {
	var candidates []*kube.Object
	for _, o := range file.workloads {
		if o.Kind == w.Kind && strings.Contains(w.Name, o.Name) {
			candidates = append(candidates, o)
		}
	}
	for _, fits := range []func(*kube.Object) bool{
		func(o *kube.Object) bool { return x.renamesAll(file, o.Name, w.Name) },
		func(o *kube.Object) bool { return o.Namespace == w.Namespace },
	} {
		if len(candidates) > 1 && slices.ContainsFunc(candidates, fits) {
			candidates = slices.DeleteFunc(candidates, func(o *kube.Object) bool { return !fits(o) })
		}
	}
	switch len(candidates) {
	case 0:
		return definition{}, errors.New("no file here defines it under a name like its own")
	case 1:
		return definition{candidates[0], file}, nil
	}
	return definition{}, fmt.Errorf("it could be built from %s or from %s", candidates[0].Position, candidates[1].Position)
}

// renamesAll reports whether the prefix and suffix that lead from one name to
// another also explain the file's other workloads: shop-api is api, and not shop.
func (x *buildIndex) renamesAll(file *sourceFile, from, to string) bool {
	for start := range len(to) {
		suffix, found := strings.CutPrefix(to[start:], from)
		if found && !slices.ContainsFunc(file.workloads, func(o *kube.Object) bool {
			return !o.IsLocalConfig() && !x.built[kindName{o.Kind, to[:start] + o.Name + suffix}]
		}) {
			return true
		}
	}
	return false
}
