// Package source is the one loader. It turns paths into objects, each with its origin, and finds their config.
// It reads plain manifests itself, and leaves all else to builders.
package source

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/settings"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/profiles"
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
	// AllClusters keeps each of the workloads of one name that one folder deploys, or that is opted out. Such input cannot be rendered.
	AllClusters bool
	// Follows, if set, chooses the deployers that an expansion follows.
	Follows func(*manifest.Item) bool
	// Progress, if set, hears how many deployers are built, one call at a time.
	Progress func(done, total int)
}

// Input is what the paths held.
type Input struct {
	// Documents are those that a render passes on. What comes of an expansion is not among them.
	Documents []*manifest.Document
	// Builds has what each builder made: those of the paths in their order, then those of the expansion.
	Builds []Output
	// Findings leave the rest of the input usable. The config has yet to set the level of those of a check.
	Findings finding.List
	// Choices has the folders of several clusters, if the paths held more than one.
	Choices []string

	expanded []*manifest.Item
	// shadowed has the objects of Documents that count only as an expansion deploys them.
	shadowed map[*kube.Object]bool
	configs  configs
	secrets  *secrets
	// files has the Canonical ones that paths named, or that were found in folders.
	files     map[string]role
	hasFolder bool
	stdin     io.Reader
}

// Items returns all that is deployed: the items of Documents, then those of the expansion.
func (in *Input) Items() []*manifest.Item {
	items := slices.DeleteFunc(manifest.Items(in.Documents), func(item *manifest.Item) bool { return in.shadowed[item.Object] })
	return append(items, in.expanded...)
}

// Objects returns those of Items.
func (in *Input) Objects() []*kube.Object {
	items := in.Items()
	objects := make([]*kube.Object, len(items))
	for i, item := range items {
		objects[i] = item.Object
	}
	return objects
}

// Built reports whether a folder was built as a kind, such as a chart.
func (in *Input) Built(kind string) bool {
	return slices.ContainsFunc(in.Builds, func(build Output) bool { return build.Kind == kind })
}

// IsOnlyFolders reports whether no path was a file or a stream, which a failed command might have left empty.
func (in *Input) IsOnlyFolders() bool {
	return in.hasFolder && in.stdin == nil && !slices.Contains(slices.Collect(maps.Values(in.files)), named)
}

// A load is one call of Load.
type load struct {
	Loader
	Input
	run      *Run
	seen     map[string]bool
	problems finding.List
	queue    queue
	// below has the folders of builds that may have passed something by, and passed what was.
	below  []string
	passed []*Build
	// These are set for an expansion.
	config *profiles.Config
	kinds  kube.CustomKinds
}

// Load reads the paths in order. Its error is a finding.List with every problem but those of the config.
func (l Loader) Load(paths []string) (*Input, error) {
	load := &load{Loader: l, run: l.newRun(paths), seen: map[string]bool{}}
	defer load.run.end()
	load.files, load.secrets = map[string]role{}, &load.run.secrets
	load.configs.name(&load.run.Disk, l.ConfigFile)
	load.report(l.Mirrors.check(&load.run.Disk))
	for _, path := range paths {
		load.enqueueError(load.path(path))
	}
	load.runQueue()
	if len(load.problems) == 0 {
		if load.wantsExpansion() {
			load.expand()
		}
		load.warnOfPassedBy()
	}
	load.Findings = load.Redact(load.Findings)
	return &load.Input, load.Redact(load.problems).Err()
}

func (l Loader) newRun(paths []string) *Run {
	s := &shared{reader: l.Reader, mirrors: l.Mirrors, start: ".", namespace: cmp.Or(l.Namespace, "default")}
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
		disk.showFrom = Canonical(".")
	}
	return &Run{disk, s, l.Offline}
}

// wantsExpansion is false with an invalid config: that is reported first.
func (l *load) wantsExpansion() bool {
	if !slices.ContainsFunc(manifest.Items(l.Documents), func(item *manifest.Item) bool {
		return item.Deploys != nil && l.plan(newSite(item, "", catalogue{})) != nil
	}) {
		return false
	}
	configs, err := l.Configs()
	if err != nil {
		return false
	}
	l.config = append(configs, profiles.Builtin())[0]
	l.kinds = settings.Kinds(l.config)
	return l.Expand || l.config.Expand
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

// path queues the work for one path.
func (l *load) path(path string) error {
	if path == "-" {
		l.enqueue(l.readStdin)
		return nil
	}
	info, err := l.run.Stat(path)
	if err != nil {
		return l.run.Unreadable(path, err)
	}
	if info.IsDir() {
		return l.folder(path)
	}
	if site := (&Site{Folder: path, Named: true}); filepath.Ext(path) == ".tgz" {
		if build := l.plan(site); build != nil {
			l.enqueueBuild(plannedBuild{site, build})
			return nil
		}
	}
	// Naming a kustomization's file is naming its folder.
	if build := l.plan(&Site{Folder: filepath.Dir(path), Named: true}); build != nil && build.File == filepath.Clean(path) {
		return l.folder(filepath.Dir(path))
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

func (l *load) plan(site *Site) *Build {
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
