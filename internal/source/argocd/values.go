package argocd

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
)

// addValues adds the files, and then the Application's own values. valuesObject, if set, replaces values entirely.
func (s *appSource) addValues(release *helm.Release) error {
	options := s.Helm
	files, err := s.valueFiles(release.Chart)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.isMissing {
			layer := source.Layer{File: s.run.Within(file.top).DisplayPath(file.path), Rank: len(release.Layers)}
			// A copy of another ref goes by another name.
			if layer.IsMissing = source.Canonical(layer.File) == source.Canonical(file.path); layer.IsMissing {
				release.Layers = append(release.Layers, layer)
			}
			continue
		}
		values, err := s.read(file)
		if err != nil {
			return err
		}
		release.Values = append(release.Values, values)
		if file.top == "" {
			continue
		}
		layer := source.Layer{Data: values.Data, File: values.File, Rank: len(release.Layers)}
		if file.path == filepath.Join(s.folder, "values.yaml") {
			layer.Fixed = helm.DefaultValues
		}
		release.Layers = append(release.Layers, layer)
	}
	own := source.Layer{
		Data:   []byte(options.Values),
		Holder: s.Item.Object,
		Path:   s.pathOf("helm", "values"),
		Rank:   len(release.Layers) - 1,
	}
	if options.Values == "" || options.ValuesObject != nil && string(options.ValuesObject) != "null" {
		own.Data = options.ValuesObject
		own.Path = s.pathOf("helm", "valuesObject")
	}
	release.Values = append(release.Values, helm.Values{Data: own.Data})
	release.Layers = append(release.Layers, own)
	return nil
}

// A valueFile is one that the helm options name. It has no top if it is in a chart that is not here.
type valueFile struct {
	top, path string
	// isMissing is true for one that would be read, if it were there.
	isMissing bool
}

func (s *appSource) resolve(name string) (valueFile, error) {
	ref, rest, _ := strings.Cut(name, "/")
	if at, isRef := s.refs[ref]; isRef && ref != "$" {
		top, err := at.top(s.run)
		return valueFile{top: top, path: filepath.Join(top, s.expand(rest))}, err
	}
	name = s.expand(name)
	switch {
	case source.IsUnknown(name), strings.Contains(name, "://"):
		return valueFile{}, source.Unseen("keep that file in Git, or "+source.FixListUnderTargets,
			"its values %.200s are not in Git", source.WithoutLogin(name))
	case s.folder == "":
		return valueFile{path: path.Clean(strings.TrimPrefix(name, "/"))}, nil
	case path.IsAbs(name):
		return valueFile{top: s.top, path: filepath.Join(s.top, name)}, nil
	}
	return valueFile{top: s.top, path: filepath.Join(s.folder, name)}, nil
}

func (s *appSource) read(file valueFile) (values helm.Values, err error) {
	if file.top == "" {
		return helm.Values{InChart: file.path}, nil
	}
	reader := s.run.Within(file.top)
	values.File = reader.DisplayPath(file.path)
	s.Step.Files = append(s.Step.Files, values.File)
	values.Data, err = reader.ReadFile(file.path)
	return values, err
}

// valueFiles returns each file once, at its first place. A glob leaves out what is also listed by name.
func (s *appSource) valueFiles(chart helm.Chart) (files []valueFile, _ error) {
	listed := make([]valueFile, len(s.Helm.ValueFiles))
	for i, name := range s.Helm.ValueFiles {
		var err error
		if listed[i], err = s.resolve(name); err != nil {
			return nil, err
		}
	}
	for i, pattern := range listed {
		matches, err := s.matches(pattern, chart)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 && !s.Helm.IgnoreMissingValueFiles {
			return nil, finding.Errorf(s.locate("helm"), "its file of values %.200s does not exist",
				s.Helm.ValueFiles[i]).WithFix("correct the name, or set ignoreMissingValueFiles")
		}
		if len(matches) == 0 && pattern.top != "" && !isGlob(pattern) {
			files = append(files, valueFile{pattern.top, pattern.path, true})
		}
		for _, name := range matches {
			file := valueFile{top: pattern.top, path: name}
			if !slices.Contains(files, file) && (file == pattern || !slices.Contains(listed, file)) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func isGlob(f valueFile) bool { return strings.ContainsAny(strings.TrimPrefix(f.path, f.top), "*?[") }

func (s *appSource) matches(pattern valueFile, chart helm.Chart) (names []string, _ error) {
	reader := s.run.Within(pattern.top)
	switch base, glob := doublestar.SplitPattern(pattern.path); {
	case pattern.top == "":
		files, err := s.Builder.Helm.Files(s.reader, chart)
		return matching(pattern.path, slices.Collect(maps.Keys(files))), err
	case isGlob(pattern):
		found, err := doublestar.Glob(folder{reader, base}, glob, doublestar.WithFilesOnly())
		for _, name := range found {
			names = append(names, filepath.Join(base, name))
		}
		return names, err
	case reader.Has(pattern.path):
		return []string{pattern.path}, nil
	}
	return nil, nil
}

// A folder lets Argo CD's library for globs see what a run may.
type folder struct {
	run *source.Run
	top string
}

func (folder) Open(string) (fs.File, error)            { return nil, errors.ErrUnsupported }
func (f folder) Stat(name string) (fs.FileInfo, error) { return f.run.Stat(filepath.Join(f.top, name)) }
func (f folder) ReadDir(name string) ([]fs.DirEntry, error) {
	return f.run.ReadDir(filepath.Join(f.top, name))
}

// matching puts a chart's files into that library's order: a folder's own files come before those of its subfolders.
func matching(glob string, names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return !doublestar.MatchUnvalidated(glob, name) })
	parts := func(name string) []string {
		folder, file := path.Split(name)
		return append(strings.Split(folder, "/"), file)
	}
	slices.SortFunc(names, func(a, b string) int { return slices.Compare(parts(a), parts(b)) })
	return names
}
