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

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A copySpec takes files of a source into a new artifact.
type copySpec struct {
	source artifact
	// pattern is a file, a folder or a glob. to is a folder, or the new name of the one file.
	pattern, to string
	exclude     []string
	strategy    string
	optional    bool
}

// An assembly is an artifact that is being built. It records what each file is a copy of, so findings can point there.
type assembly struct {
	files     source.Files
	originals map[string]string
}

func assemble(run *source.Run, ref reference, copies []copySpec) (artifact, error) {
	return source.Once(run, assemblyKey(ref, copies), func() (artifact, error) {
		a := assembly{files: source.Files{}, originals: map[string]string{}}
		for _, c := range copies {
			if err := a.copy(c.source.reader(run), c); err != nil {
				return artifact{}, err
			}
		}
		top, err := run.Write(a.files, func(name string) string { return a.originals[name] })
		return artifact{top: top, name: ref.String()}, err
	})
}

func (a assembly) copy(run *source.Run, c copySpec) error {
	base, pattern := c.selection(run)
	folder := c.source.resolve(base)
	var names []string
	var err error
	if run.IsDir(folder) {
		err = run.Walk(folder, func(name string, entry fs.DirEntry) bool {
			whole := path.Join(base, name)
			matches := doublestar.MatchUnvalidated(pattern, whole) || doublestar.MatchUnvalidated(pattern+"/**", whole)
			if entry.Type().IsRegular() && matches && !c.excludes(whole, name) {
				names = append(names, whole)
			}
			return true
		})
	}
	mayLack := c.optional || run.WillCreate(folder) || run.IsOutput(c.source.resolve(c.pattern))
	if len(names) == 0 && err == nil && !mayLack {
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

// destination follows cp: a folder keeps its name, "folder/**" gives what is in it, and any other glob keeps
// whole paths.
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
	file := c.source.resolve(name)
	to := c.destination(name)
	data, err := run.ReadFile(file)
	switch {
	case err != nil:
		return err
	case c.strategy == "Extract":
		return a.extract(run.DisplayPath(file), data, c.to)
	case c.strategy == "Merge" && a.files[to] != nil:
		under, errUnder := helm.ParseValues(a.files[to])
		over, errOver := helm.ParseValues(data)
		if err := cmp.Or(errUnder, errOver); err != nil {
			return finding.Errorf(finding.Position{File: run.DisplayPath(file)}, "it cannot be merged: %v", err)
		}
		data, err = yaml.Encode(yaml.Merge(under, over))
	}
	a.put(to, data, run.DisplayPath(file))
	return err
}

func (a assembly) put(name string, data []byte, original string) {
	a.files[name] = data
	a.originals[name] = original
}

func (a assembly) extract(archive string, data []byte, to string) error {
	if !strings.HasSuffix(archive, ".tgz") && !strings.HasSuffix(archive, ".tar.gz") {
		return nil
	}
	files, err := source.ReadArchive(archive, data)
	for name, content := range files {
		a.put(path.Join(to, name), content, filepath.Join(archive, name))
	}
	return err
}

func assemblyKey(ref reference, copies []copySpec) string {
	key := []string{"artifact", ref.String()}
	for _, c := range copies {
		key = append(key, c.source.top, cmp.Or(c.source.filter, &source.Filter{}).Key, c.pattern, c.to, c.strategy)
		key = append(key, c.exclude...)
	}
	return fmt.Sprintf("%q", key)
}
