package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// kustomize builds a folder with the embedded kustomize, which runs no plugins.
func (l *load) kustomize(folder string) error {
	if !l.firstVisit(folder) {
		return nil
	}
	disk := &buildDisk{FileSystem: filesys.MakeFsOnDisk(), load: l, folder: folder}
	built, err := build(disk, folder)
	if len(disk.problems) > 0 {
		return disk.problems
	}
	if err != nil {
		return disk.explain(err)
	}
	origins, first := origins{}, len(l.Documents)
	for _, resource := range built.Resources() {
		file := kustomizationIn(folder)
		if origin, _ := resource.GetOrigin(); origin != nil && origin.Repo == "" && origin.Path != "" {
			file = filepath.Join(folder, origin.Path)
		}
		if !disk.originsWanted {
			if err := resource.SetOrigin(nil); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		text, err := resource.AsYAML()
		if err != nil {
			return disk.explain(fmt.Errorf("%s: %w", file, err))
		}
		before := len(l.Documents)
		if err := l.parse(file, text); err != nil {
			return err
		}
		for _, item := range manifest.Items(l.Documents[before:]) {
			origins.trace(item.Object, file)
		}
	}
	l.Builds = append(l.Builds, Build{Files: disk.files, Objects: manifest.Objects(l.Documents[first:])})
	return nil
}

func build(disk filesys.FileSystem, folder string) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the kustomize command does
	return krusty.MakeKustomizer(options).Run(disk, folder)
}

// origins holds the workloads of each source file, by kind.
type origins map[string]map[string][]*kube.Object

// trace gives a built object the position of its source, so that findings point at a line that can be edited.
func (sources origins) trace(built *kube.Object, file string) {
	built.MoveTo(file)
	if sources[file] == nil {
		data, _ := readFile(file, yaml.MaxInputBytes) // without it, findings only lack their line
		documents, _ := manifest.Reader{}.Read(file, data)
		sources[file] = map[string][]*kube.Object{}
		for _, o := range manifest.Objects(documents) {
			sources[file][o.Kind] = append(sources[file][o.Kind], o)
		}
	}
	var best *kube.Object
	for _, o := range sources[file][built.Kind] {
		// Prefixes and suffixes leave the first name inside the last.
		if strings.Contains(built.Name, o.Name) && (best == nil || len(o.Name) > len(best.Name) || o.Ref == built.Ref) {
			best = o
		}
	}
	if best != nil {
		built.MoveToSource(best)
	}
}

// A buildDisk shows kustomize each kustomization without vpagen among its
// transformers: this run takes their place, and their config.
type buildDisk struct {
	filesys.FileSystem
	load          *load
	folder        string
	files         []string
	originsWanted bool
	// problems fail the build. suspects may be patches or data, and count only if it fails.
	problems, suspects finding.List
}

// read notes that the build uses a file, and returns its draft if it has one.
func (d *buildDisk) read(path string) ([]byte, error) {
	d.files = append(d.files, d.shown(path))
	if draft, found := d.load.Drafts[Canonical(path)]; found {
		return draft, nil
	}
	return readFile(path, d.load.budget)
}

func (d *buildDisk) ReadFile(path string) ([]byte, error) {
	data, err := d.read(path)
	if err != nil {
		return nil, err
	}
	if !isKustomizationName(filepath.Base(path)) {
		return d.vet(path, data)
	}
	root, err := yaml.ParseOne(d.shown(path), data)
	if d.problems = append(d.problems, finding.From(err)...); !yaml.IsMap(root) {
		return data, err
	}
	isOutermost := Canonical(filepath.Dir(path)) == Canonical(d.folder)
	if transformers := yaml.Get(root, "transformers"); transformers != nil {
		transformers.Content = slices.DeleteFunc(transformers.Content, func(entry *yaml.Node) bool {
			return d.takeOver(filepath.Dir(path), entry.Value, isOutermost)
		})
	}
	if isOutermost {
		wanted := yaml.Elements(root, "buildMetadata")
		d.originsWanted = slices.ContainsFunc(wanted, func(n *yaml.Node) bool { return n.Value == types.OriginAnnotations })
		yaml.Set(root, "buildMetadata", yaml.Sequence(append(wanted, yaml.String(types.OriginAnnotations))...))
	}
	return yaml.Encode(root)
}

// shown returns a path as the user would write it.
func (d *buildDisk) shown(path string) string {
	if relative, err := filepath.Rel(Canonical(d.folder), path); err == nil {
		return filepath.Join(d.folder, relative)
	}
	return path
}

// vet refuses a resource that breaks a limit before kustomize, which has none, expands it.
// Other files keep their bytes, since a generator may put them into a ConfigMap.
func (d *buildDisk) vet(path string, data []byte) ([]byte, error) {
	if !holdsObjects(path, data) {
		return data, nil
	}
	_, err := manifest.Reader{}.Read(d.shown(path), data)
	for _, problem := range finding.From(err) {
		if strings.Contains(problem.Message, "the limit") {
			d.problems = append(d.problems, problem)
		} else {
			d.suspects = append(d.suspects, problem)
		}
	}
	if text, err := yaml.ToUTF8(path, data); err == nil {
		data = text
	}
	return data, d.problems.Err()
}

// explain puts what is wrong in the files that kustomize's error names before that error, which may lack the line.
func (d *buildDisk) explain(err error) error {
	named := slices.DeleteFunc(d.suspects, func(f finding.Finding) bool { return !strings.Contains(err.Error(), filepath.Base(f.File)) })
	return append(named, finding.Errorf(finding.Position{File: kustomizationIn(d.folder)}, "kustomize: %s", strings.Join(strings.Fields(err.Error()), " ")).
		WithFix("mend that; if the build needs plugins or Helm, pipe kustomize build into vpagen"))
}

// takeOver reports whether a transformers entry is vpagen, and if so offers its config.
func (d *buildDisk) takeOver(folder, entry string, isOutermost bool) bool {
	path := filepath.Join(folder, entry)
	c := config{file: d.shown(path), rank: 2}
	switch {
	case strings.Contains(entry, "\n"):
		c.file, c.data = d.shown(kustomizationIn(folder))+" (inline transformer)", []byte(entry)
	case d.IsDir(path):
		if built, err := build(d.FileSystem, path); err == nil {
			c.file += " (as built)"
			c.data, _ = built.AsYaml()
		}
	default:
		c.data, _ = readFile(path, d.load.budget)
	}
	root, err := yaml.ParseOne(c.file, c.data)
	if err != nil && strings.Contains(string(c.data), kube.ConfigKind.Kind) {
		d.problems = append(d.problems, finding.From(err)...)
	}
	function := yaml.Text(root, "metadata", "annotations", "config.kubernetes.io/function")
	if yaml.Text(root, "kind") != kube.ConfigKind.Kind && !strings.Contains(function, "vpagen") {
		return false
	}
	if isOutermost {
		c.rank = 1
	}
	d.load.offer(c)
	return true
}
