// Package source is the one loader. It turns paths into objects, each with its origin, and finds their config.
// It reads plain manifests itself, and leaves all else to builders.
package source

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Loader reads paths.
type Loader struct {
	manifest.Reader
	// Builders are asked in order.
	Builders []Builder
	// Stdin is read for the path "-".
	Stdin io.Reader
	// ConfigFile, if set, outranks any config that the paths hold. Config, if set, is that file as it was parsed.
	ConfigFile string
	Config     *profiles.Config
	// Outputs are what the run may write, and its dumps. They are not read as part of a folder.
	Outputs []string
	// Roots are the Disk's.
	Roots  []string
	Drafts Drafts

	// Expand, if set, says whether to follow deployers, whatever the config says.
	Expand  *bool
	Mirrors Mirrors
	Offline bool
	// Namespace is where an expansion deploys what names none. By default it is "default".
	Namespace string

	// Cluster is the one that the paths are built for, if any. The Input must then be taken apart by Part.
	// Declared has the clusters that its Argo CD may know.
	Cluster  kube.Cluster
	Declared []kube.Cluster
	// Session, if set, is shared with other loads.
	Session *Session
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
	// folderConfigs are those of the folders that are read, which are known before any build.
	folderConfigs []Offer

	// implied has the Deployers of the paths' builds.
	implied []*manifest.Item

	// These are set for an expansion. Unless it followsAll, it follows only the implied deployers.
	followsAll bool
	config     *profiles.Config
	kinds      kube.CustomKinds
}

// Load reads the paths, and builds their folders in parallel. The result is in the order of the paths.
// Its error is a finding.List with every problem but those of the config, or else the cause of the context's end.
func (l Loader) Load(ctx context.Context, paths []string) (*Input, error) {
	if l.Session == nil {
		l.Session = NewSession(ctx, nil)
		defer l.Session.Close()
	}
	// Neither kustomize nor a read of a pipe can be interrupted.
	input, err := parallel.Await(l.Session.ctx, func() (input *Input, err error) {
		run := l.newRun(paths)
		for range maxRounds {
			if input, err = l.load(run, paths); err != nil || run.settle() {
				break
			}
		}
		return input, err
	})
	return cmp.Or(input, &Input{}), err
}

// maxRounds bounds how often a load starts over because its view has grown, as when a chart makes a CRD only if it
// sees another.
const maxRounds = 5

func (l Loader) load(run *Run, paths []string) (*Input, error) {
	load := &load{
		Loader: l,
		Input:  Input{paths: paths, files: map[string]role{}, Secrets: run.secrets},
		run:    run,
		seen:   map[string]bool{},
	}
	run.parsed.Store(0)
	clear(run.wants)
	load.configs.readNamed(l.ConfigFile, l.Config, run.ReadNamed)
	for _, path := range paths {
		load.enqueueError(load.addPath(path))
	}
	load.report(load.useMirrors())
	load.runQueue()
	if len(load.problems) == 0 {
		if load.wantsExpansion() {
			load.expand()
		}
		load.warnOfUnusedBuilds()
	}
	load.finish()
	return &load.Input, load.Redact(load.problems).Err()
}

func (l *load) finish() {
	l.Wants, l.Registered = l.run.wants, l.run.registered
	l.ofPaths = l.Redact(l.ofPaths)
	l.Findings = slices.Clone(l.ofPaths)
	for _, outcome := range l.Outcomes {
		l.Findings = append(l.Findings, l.Redact(outcome.Findings)...)
	}
}

func (l Loader) newRun(paths []string) *Run {
	s := &settings{
		view: newView(l.Cluster, l.Declared), reader: l.Reader,
		start: ".", namespace: cmp.Or(l.Namespace, "default"),
	}
	disk := Disk{Roots: l.Roots, parsed: &atomic.Int64{}, originals: &l.Session.copies}
	if len(l.Roots) > 0 {
		disk.displayRoot = Canonical(".")
	}
	if len(paths) > 0 && paths[0] != "-" {
		s.start = paths[0]
	}
	if l.ConfigFile != "" {
		s.config = Canonical(l.ConfigFile)
	}
	run := &Run{Disk: disk, Session: l.Session, settings: s, Offline: l.Offline}
	run.drafts, _ = Once(run, "drafts", func() (*overlay, error) { return newOverlay(l.Drafts), nil })
	s.outputs, _ = Once(run, "outputs", func() (map[string]bool, error) {
		outputs := map[string]bool{}
		for _, output := range l.Outputs {
			outputs[Canonical(output)] = true
		}
		return outputs, nil
	})
	return run
}

// wantsExpansion is false with an invalid config: that is reported first.
func (l *load) wantsExpansion() bool {
	roots := manifest.Items(l.Documents)
	l.run.learn(roots)
	canFollow := func(item *manifest.Item) bool {
		return item.Deploys != nil && l.plan(newRequest(item, "", objectIndex{})) != nil
	}
	if len(l.implied) == 0 && !slices.ContainsFunc(roots, canFollow) {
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
	l.followsAll = *cmp.Or(l.Expand, l.config.Expand, new(l.Cluster.Name != ""))
	return l.followsAll || len(l.implied) > 0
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
	if info.Mode().IsRegular() {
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
	data, err := Once(l.run, "stdin", func() ([]byte, error) { return yaml.ReadAll(l.Stdin, "stdin", l.run.budget()) })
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
	run := l.run
	if req.Item != nil {
		run = run.To(req.Item.ClusterName())
	}
	for _, builder := range l.Builders {
		if build := builder.Plan(run, req); build != nil {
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
	documents, err := l.run.Parse(name, l.run.Substitute(data))
	l.plainFiles = append(l.plainFiles, name)
	l.add(name, documents)
	return cmp.Or(err, manifest.CheckWhole(name, documents))
}
