package flux

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

var artifactGenerator = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

type generatorSpec struct {
	Sources []struct {
		Alias string `json:"alias"`
		reference
	} `json:"sources"`
	Artifacts []struct {
		Name string `json:"name"`
		Copy []struct {
			From     string   `json:"from"`
			To       string   `json:"to"`
			Exclude  []string `json:"exclude"`
			Strategy string   `json:"strategy"`
		} `json:"copy"`
	} `json:"artifacts"`
}

// A copySpec takes files of a source into a new artifact.
type copySpec struct {
	source artifact
	// pattern is a file, a folder or a glob. to is a folder, or the new name of the one file.
	pattern, to string
	exclude     []string
	strategy    string
}

// generated returns the ExternalArtifact that an ArtifactGenerator makes.
func (d deployer) generated(ref reference, depth int) (artifact, error) {
	makes := func(n *yaml.Node) bool { return yaml.Text(n, "name") == ref.Name }
	item, err := d.FindFunc(artifactGenerator, ref.Namespace, func(item *manifest.Item) bool {
		return slices.ContainsFunc(yaml.Elements(item.Tree(), "spec", "artifacts"), makes)
	})
	if mirror := d.run.Mirror(ref.Name); item == nil && err == nil && mirror != "" {
		top, err := d.run.Unpack(mirror)
		return artifact{top: top, name: mirror}, err
	}
	if item == nil {
		return artifact{}, cmp.Or(err, notInView(ref, ref.Name))
	}
	spec, err := source.DecodeSpec[generatorSpec](item)
	if err != nil {
		return artifact{}, err
	}
	sources := map[string]reference{}
	for _, s := range spec.Sources {
		sources["@"+s.Alias] = s.in(ref.Namespace)
	}
	var copies []copySpec
	for _, written := range spec.Artifacts[slices.IndexFunc(yaml.Elements(item.Tree(), "spec", "artifacts"), makes)].Copy {
		if source.IsUnknown(written.From, written.To) {
			return artifact{}, source.Unseen(source.CommitTheValue, "only the cluster knows what %s is copied from", ref)
		}
		alias, pattern, _ := strings.Cut(written.From, "/")
		if sources[alias].Name == "" {
			return artifact{}, item.Errorf(item.Position, "no source has the alias of %.200q", written.From).WithFix("add it to sources")
		}
		folder, _ := doublestar.SplitPattern(pattern)
		from, err := d.artifactOf(sources[alias], folder, depth+1)
		if err != nil {
			return artifact{}, err
		}
		copies = append(copies, copySpec{from, pattern, strings.TrimPrefix(written.To, "@artifact/"), written.Exclude, written.Strategy})
	}
	made, err := assemble(d.run, ref, copies)
	return made, finding.From(err).At(item.Position).Err()
}

// An assembly is an artifact in the making. It remembers what each file is a copy of, for findings to point there.
type assembly struct {
	files     source.Files
	originals map[string]string
}

func assemble(run *source.Run, ref reference, copies []copySpec) (artifact, error) {
	return source.Once(run, fmt.Sprintf("artifact %v %v", ref, copies), func() (artifact, error) {
		a := assembly{source.Files{}, map[string]string{}}
		for _, c := range copies {
			if err := a.copy(run.Within(c.source.top), c); err != nil {
				return artifact{}, err
			}
		}
		top, err := run.Write(a.files, func(name string) string { return a.originals[name] })
		return artifact{top: top, name: ref.String()}, err
	})
}

func (a assembly) copy(run *source.Run, c copySpec) error {
	base, pattern := c.selection(run)
	var names []string
	var err error
	if run.IsDir(c.source.resolve(base)) {
		err = run.Walk(c.source.resolve(base), func(name string, entry fs.DirEntry) bool {
			whole := path.Join(base, name)
			selected := doublestar.MatchUnvalidated(pattern, whole) || doublestar.MatchUnvalidated(pattern+"/**", whole)
			if entry.Type().IsRegular() && selected && !c.excludes(whole, name) && !c.source.ignores(run, c.source.resolve(whole)) {
				names = append(names, whole)
			}
			return true
		})
	}
	if len(names) == 0 && err == nil && !run.WillCreate(c.source.resolve(base)) && !run.IsOutput(c.source.resolve(c.pattern)) {
		return fmt.Errorf("no file of %s matches %.200q; correct the pattern", c.source.name, c.pattern)
	}
	for _, name := range names {
		if err := a.add(run, c, name); err != nil {
			return err
		}
	}
	return err
}

func (c copySpec) isGlob() bool { return strings.ContainsAny(c.pattern, "*?[{") }

// selection returns the folder to look in, and the pattern in its clean form.
func (c copySpec) selection(run *source.Run) (base, pattern string) {
	pattern = path.Clean(c.pattern)
	if !c.isGlob() && run.IsDir(c.source.resolve(pattern)) {
		return pattern, path.Join(pattern, "**")
	}
	base, _ = doublestar.SplitPattern(pattern)
	return base, pattern
}

func (c copySpec) excludes(whole, belowBase string) bool {
	return slices.ContainsFunc(c.exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, whole) || doublestar.MatchUnvalidated(pattern, belowBase) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(whole))
	})
}

// destination follows cp: a folder keeps its name, "folder/**" gives what is in it, and any other glob keeps whole paths.
func (c copySpec) destination(name string) string {
	pattern := path.Clean(c.pattern)
	switch folder, isContent := strings.CutSuffix(pattern, "/**"); {
	case isContent:
		return path.Join(c.to, strings.TrimPrefix(name, folder+"/"))
	case c.isGlob():
		return path.Join(c.to, name)
	case name != pattern || c.to == "" || strings.HasSuffix(c.to, "/"):
		return path.Join(c.to, strings.TrimPrefix(name, path.Dir(pattern)+"/"))
	}
	return path.Clean(c.to)
}

func (a assembly) add(run *source.Run, c copySpec, name string) error {
	file, to := c.source.resolve(name), c.destination(name)
	data, err := run.ReadFile(file)
	switch {
	case err != nil:
		return err
	case c.strategy == "Extract":
		return a.extract(run.Shown(file), data, c.to)
	case c.strategy == "Merge" && a.files[to] != nil:
		under, errUnder := helm.ParseValues(a.files[to])
		over, errOver := helm.ParseValues(data)
		if err := cmp.Or(errUnder, errOver); err != nil {
			return finding.Errorf(finding.Position{File: run.Shown(file)}, "it cannot be merged: %v", err)
		}
		data, err = yaml.Encode(yaml.Merge(under, over))
	}
	a.files[to], a.originals[to] = data, run.Shown(file)
	return err
}

func (a assembly) extract(archive string, data []byte, to string) error {
	if !strings.HasSuffix(archive, ".tgz") && !strings.HasSuffix(archive, ".tar.gz") {
		return nil
	}
	files, err := source.ReadArchive(archive, data)
	for name, content := range files {
		a.files[path.Join(to, name)], a.originals[path.Join(to, name)] = content, filepath.Join(archive, name)
	}
	return err
}
