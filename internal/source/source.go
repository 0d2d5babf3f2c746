// Package source is the one loader. It turns paths into objects, each with its origin, and finds their config.
// It reads plain manifests itself, and leaves all else to builders.
package source

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/memory"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/secret"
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

	// Expand follows deployers, as a config's expand does.
	Expand  bool
	Mirrors Mirrors
	Offline bool
	// Namespace is where an expansion deploys what names none. By default it is "default".
	Namespace string
	// AllClusters keeps workloads of the same name if one folder deploys them, or if they are opted out.
	// Such input cannot be rendered.
	AllClusters bool
	// Follows, if set, chooses the deployers that an expansion follows.
	Follows func(*manifest.Item) bool
	// Secrets, if set, collects the values of several loads.
	Secrets *secret.Set
	// Progress, if set, is told how many deployers are built. Its calls do not overlap.
	Progress func(done, total int)
}

// A load is one call of Load.
type load struct {
	Loader
	Input
	run      *Run
	seen     map[string]bool
	problems finding.List
	queue    queue
	// builtFolders may have subfolders that their builds did not use. skippedBuilds were found, but not made.
	builtFolders  []string
	skippedBuilds []*Build
	// These are set for an expansion.
	config *profiles.Config
	kinds  kube.CustomKinds
}

// Load reads the paths, and builds their folders in parallel. The result is in the order of the paths.
// Its error is a finding.List with every problem but those of the config, or else the cause of the context's end.
func (l Loader) Load(ctx context.Context, paths []string) (*Input, error) {
	run := l.newRun(ctx, paths)
	defer run.close()
	// Neither kustomize nor a read of a pipe can be interrupted.
	input, err := parallel.Await(run.ctx, func() (*Input, error) { return l.load(run, paths) })
	return cmp.Or(input, &Input{}), err
}

func (l Loader) load(run *Run, paths []string) (*Input, error) {
	load := &load{
		Loader: l,
		Input:  Input{files: map[string]role{}, Secrets: run.secrets},
		run:    run,
		seen:   map[string]bool{},
	}
	load.configs.readNamed(&load.run.Disk, l.ConfigFile)
	load.report(l.Mirrors.check(&load.run.Disk))
	for _, path := range paths {
		load.enqueueError(load.addPath(path))
	}
	load.runQueue()
	if len(load.problems) == 0 {
		if load.wantsExpansion() {
			load.expand()
		}
		load.warnOfUnusedBuilds()
	}
	load.Findings = load.Redact(load.Findings)
	return &load.Input, load.Redact(load.problems).Err()
}

func (l Loader) newRun(ctx context.Context, paths []string) *Run {
	s := &shared{reader: l.Reader, mirrors: l.Mirrors, start: ".", namespace: cmp.Or(l.Namespace, "default")}
	s.ctx, s.cancel = memory.Watch(ctx)
	s.secrets = cmp.Or(l.Secrets, &secret.Set{})
	if len(paths) > 0 && paths[0] != "-" {
		s.start = paths[0]
	}
	if l.ConfigFile != "" {
		s.config = Canonical(l.ConfigFile)
	}
	if l.OutputFile != "" {
		s.output = Canonical(l.OutputFile)
	}
	disk := Disk{Roots: l.Roots, Drafts: l.Drafts, parsed: &atomic.Int64{}, originals: &sync.Map{}}
	if len(l.Roots) > 0 {
		disk.displayRoot = Canonical(".")
	}
	return &Run{Disk: disk, shared: s, Offline: l.Offline}
}

// wantsExpansion is false with an invalid config: that is reported first.
func (l *load) wantsExpansion() bool {
	canFollow := func(item *manifest.Item) bool {
		return item.Deploys != nil && l.plan(newRequest(item, "", objectIndex{})) != nil
	}
	if !slices.ContainsFunc(manifest.Items(l.Documents), canFollow) {
		return false
	}
	configs, err := l.Configs()
	if err != nil {
		return false
	}
	l.config = profiles.Builtin()
	if len(configs) > 0 {
		l.config = configs[0]
	}
	l.kinds = l.config.Kinds
	return l.Expand || l.config.Expand
}

func (l *load) report(err error) { l.problems = append(l.problems, finding.From(err)...) }

// addPath queues the work for one path.
func (l *load) addPath(path string) error {
	if path == "-" {
		l.enqueue(l.readStdin)
		return nil
	}
	info, err := l.run.Stat(path)
	if err != nil {
		return l.run.Unreadable(path, err)
	}
	if info.IsDir() {
		return l.addFolder(path)
	}
	if filepath.Ext(path) == ".tgz" {
		req := &Request{Folder: path, Named: true}
		if build := l.plan(req); build != nil {
			l.enqueueBuild(plannedBuild{req, build})
			return nil
		}
	}
	// Naming a kustomization's file is naming its folder.
	folder := filepath.Dir(path)
	if build := l.plan(&Request{Folder: folder, Named: true}); build != nil && build.File == filepath.Clean(path) {
		return l.addFolder(folder)
	}
	if !l.firstVisit(path) {
		return nil
	}
	l.files[Canonical(path)] = named
	l.enqueue(func() error { return l.readNamed(path) })
	return nil
}

func (l *load) readStdin() error {
	data, err := yaml.ReadAll(l.Stdin, "stdin", l.run.budget())
	if err != nil {
		return err
	}
	l.stdin = l.Stdin
	return l.parse("stdin", data)
}

func (l *load) readNamed(path string) error {
	data, err := l.run.ReadNamed(path)
	if err != nil {
		return err
	}
	return l.parse(path, data)
}

func (l *load) plan(req *Request) *Build {
	for _, builder := range l.Builders {
		if build := builder.Plan(l.run, req); build != nil {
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
	return cmp.Or(err, manifest.CheckWhole(name, documents))
}
