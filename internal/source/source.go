// Package source reads manifests from where a command line points: files, folders, kustomizations and stdin.
package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/profiles"
)

// ConfigFile is the name of a folder's own config.
const ConfigFile = "vpagen.yaml"

// Loader reads paths.
type Loader struct {
	manifest.Reader
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Skip has files that are not read as part of a folder: the run's own output and config.
	Skip []string
	// Unbuilt reads the files under a kustomization instead of building it.
	Unbuilt bool
	// Drafts has texts that kustomize is shown instead of those files. Its keys are Canonical.
	Drafts map[string][]byte
}

// Input is what the paths held.
type Input struct {
	Documents []*manifest.Document
	// Builds has an entry for each kustomization that was built.
	Builds []Build
	// configs has the best candidates so far for the config: those of the lowest rank.
	configs []config
}

// Build is what one run of kustomize read and made.
type Build struct {
	Files   []string
	Objects []*kube.Object
}

// A config is one that a folder offers.
type config struct {
	file string
	data []byte
	// rank is 0 for a folder's vpagen.yaml, 1 for its kustomization's transformer, 2 for a base's.
	rank int
}

func (in *Input) offer(c config) {
	if len(in.configs) > 0 && c.rank < in.configs[0].rank {
		in.configs = nil
	}
	if len(in.configs) == 0 || c.rank == in.configs[0].rank && string(c.data) != string(in.configs[0].data) {
		in.configs = append(in.configs, c)
	}
}

// Config returns the config that the folders name, or nil if they name none.
func (in *Input) Config() (*profiles.Config, error) {
	if len(in.configs) == 0 {
		return nil, nil
	}
	first := in.configs[0]
	second := func(at finding.Position) error {
		return finding.Errorf(at, "a second config, after %s", first.file).
			WithFix("render the folders one at a time, or choose a config with --config")
	}
	if len(in.configs) > 1 {
		return nil, second(finding.Position{File: in.configs[1].file})
	}
	// Passing over a subfolder's config in silence would drop the VPAs of its rules.
	for _, item := range manifest.Items(in.Documents) {
		if item.GroupKind() == kube.ConfigKind && Canonical(item.Position.File) != Canonical(first.file) {
			return nil, second(item.Position)
		}
	}
	return profiles.Parse(first.file, first.data)
}

// A load is one call of Load.
type load struct {
	Loader
	Input
	budget   int
	seen     map[string]bool
	problems finding.List
}

// Load reads the paths in order. Its error is a finding.List with every problem.
func (l Loader) Load(paths []string) (*Input, error) {
	run := &load{Loader: l, budget: yaml.MaxInputBytes, seen: map[string]bool{}}
	for _, path := range paths {
		run.report(run.path(path))
	}
	return &run.Input, run.problems.Err()
}

func (l *load) report(err error) { l.problems = append(l.problems, finding.From(err)...) }

func (l *load) path(path string) error {
	if path == "-" {
		data, err := yaml.ReadAll(l.Stdin, "stdin", l.budget)
		if err != nil {
			return err
		}
		return l.parse("stdin", data)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return unreadable(path, err)
	case info.IsDir():
		return l.folder(path)
	case isKustomizationName(filepath.Base(path)) && !l.Unbuilt:
		return l.folder(filepath.Dir(path))
	case !l.firstVisit(path):
		return nil
	}
	data, err := readFile(path, l.budget)
	if err != nil {
		return err
	}
	return l.parse(path, data)
}

// firstVisit keeps a file that two paths reach from being read twice.
func (l *load) firstVisit(path string) bool {
	key := Canonical(path)
	first := !l.seen[key]
	l.seen[key] = true
	return first
}

// Canonical returns the one name of a file: absolute, and with no links.
func Canonical(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (l *load) parse(name string, data []byte) error {
	l.budget -= len(data)
	documents, err := l.Read(name, data)
	l.Documents = append(l.Documents, documents...)
	return err
}

// ReadConfig loads the config in a file.
func ReadConfig(path string) (*profiles.Config, error) {
	data, err := readFile(path, yaml.MaxInputBytes)
	if err != nil {
		return nil, err
	}
	return profiles.Parse(path, data)
}

// CheckOnlyVPAs refuses a file that would lose an object if rendered VPAs replaced it.
func CheckOnlyVPAs(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		// A file that does not parse may be one of VPAs with a merge conflict, which rendering is meant to mend.
		data, _ := readFile(path, yaml.MaxInputBytes)
		documents, _ := manifest.Reader{}.Read(path, data)
		for _, o := range manifest.Objects(documents) {
			if !o.IsManagedVPA() {
				return o.Errorf(o.Position, "it would be lost, as --only-vpas replaces this file").WithFix("give -o another name, or delete the file first")
			}
		}
	}
	return nil
}

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	return yaml.ReadAll(file, path, limit)
}

func unreadable(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return finding.Errorf(finding.Position{File: path}, "%v", err).WithFix("check the path")
}
