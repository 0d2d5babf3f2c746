// Package source is the one loader. It turns paths into objects, each with its origin, and finds their config.
// It reads plain manifests itself, and leaves all else to builders.
package source

import (
	"io"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Loader reads paths.
type Loader struct {
	manifest.Reader
	// Builders are asked in order.
	Builders []Builder
	// Stdin is read for the path "-".
	Stdin io.Reader
	// ConfigFile, if set, outranks any config that the paths hold.
	ConfigFile string
	// OutputFile is what the run will write. It is not read as part of a folder.
	OutputFile string
	// Roots and Drafts are the Disk's.
	Roots  []string
	Drafts map[string][]byte
}

// Input is what the paths held.
type Input struct {
	Documents []*manifest.Document
	// Builds has what each builder made, in the order of the paths.
	Builds []Output
	// Warnings are those of checks that only the loader can run. The config has yet to set their level.
	Warnings finding.List

	configs configs
	// folders and files have the Canonical ones that were walked, named or found.
	folders map[string]bool
	files   map[string]role
	stdin   io.Reader
}

// A load is one call of Load.
type load struct {
	Loader
	Input
	run      *Run
	seen     map[string]bool
	problems finding.List
	// below has the folders of builds that may have passed something by.
	below []string
}

// Load reads the paths in order. Its error is a finding.List with every problem but those of the config.
func (l Loader) Load(paths []string) (*Input, error) {
	run := &Run{Disk: &Disk{Roots: l.Roots, Drafts: l.Drafts}, reader: l.Reader, setAside: map[string]bool{}}
	for _, path := range []string{l.ConfigFile, l.OutputFile} {
		if path != "" {
			run.setAside[Canonical(path)] = true
		}
	}
	load := &load{Loader: l, run: run, seen: map[string]bool{}}
	load.folders, load.files = map[string]bool{}, map[string]role{}
	load.configs.name(run.Disk, l.ConfigFile)
	for _, path := range paths {
		load.report(load.path(path))
	}
	if len(load.problems) == 0 {
		load.warnOfPassedBy()
	}
	return &load.Input, load.problems.Err()
}

// FromDocuments returns the input of documents that are parsed already.
func FromDocuments(name string, documents []*manifest.Document) *Input {
	in := &Input{}
	in.add(name, documents)
	return in
}

func (in *Input) add(name string, documents []*manifest.Document) {
	in.Documents = append(in.Documents, documents...)
	if list := manifest.ResourceList(documents); list != nil {
		in.configs.offerFunctionConfig(name, yaml.Get(list.Envelope, "functionConfig"))
	}
}

func (l *load) report(err error) { l.problems = append(l.problems, finding.From(err)...) }

func (l *load) path(path string) error {
	if path == "-" {
		data, err := yaml.ReadAll(l.Stdin, "stdin", l.run.budget())
		if err != nil {
			return err
		}
		l.stdin = l.Stdin
		return l.parse("stdin", data)
	}
	info, err := l.run.Stat(path)
	if err != nil {
		return Unreadable(path, err)
	}
	if info.IsDir() {
		return l.folder(path)
	}
	// Naming a kustomization's file is naming its folder.
	if build := l.plan(Site{Folder: filepath.Dir(path), Named: true}); build != nil && build.File == filepath.Clean(path) {
		return l.folder(filepath.Dir(path))
	}
	if !l.firstVisit(path) {
		return nil
	}
	l.files[Canonical(path)] = named
	data, err := l.run.readNamed(path)
	if err != nil {
		return err
	}
	return l.parse(path, data)
}

func (l *load) plan(site Site) *Build {
	for _, builder := range l.Builders {
		if build := builder.Plan(l.run, site); build != nil {
			return build
		}
	}
	return nil
}

// firstVisit keeps a file that two paths reach from being read twice.
func (l *load) firstVisit(path string) bool {
	key := Canonical(path)
	first := !l.seen[key]
	l.seen[key] = true
	return first
}

func (l *load) parse(name string, data []byte) error {
	documents, err := l.run.Parse(name, data)
	l.add(name, documents)
	return err
}
