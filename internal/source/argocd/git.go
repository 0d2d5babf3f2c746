package argocd

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Revision        yaml.Scalar       `json:"revision"`
	Directories     []pathPattern     `json:"directories"`
	Files           []pathPattern     `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

// isIncluded reports whether a pattern includes a path, and none excludes it.
func isIncluded(patterns []pathPattern, name string, matches func(pattern, name string) bool) (included bool) {
	for _, p := range patterns {
		if matches(p.Path, name) {
			if p.Exclude {
				return false
			}
			included = true
		}
	}
	return included
}

func (s *set) git(body *yaml.Node) (all []parameters, _ error) {
	var g gitGenerator
	if err := yaml.Decode(body, &g); err != nil {
		return nil, fmt.Errorf("a git generator is malformed: %w; correct it", err)
	}
	isUnknown := func(p pathPattern) bool { return source.IsUnknown(p.Path) }
	if slices.ContainsFunc(slices.Concat(g.Directories, g.Files), isUnknown) {
		return nil, source.Unseen(source.FixCommitValue, "only the cluster knows a path of its git generator")
	}
	top, err := location{RepoURL: g.RepoURL, TargetRevision: g.Revision}.top(s.run)
	if err != nil {
		return nil, err
	}
	reader := s.run.Within(top)
	isFolder, err := source.Once(s.run, "tree "+top, func() (map[string]bool, error) { return listTree(reader, top) })
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(isFolder)) {
		var found []parameters
		isHidden := strings.Contains("/"+name, "/.")
		switch {
		case isFolder[name] && !isHidden && isIncluded(g.Directories, name, matchesFolder):
			found = []parameters{s.pathParameters(g, name, "")}
		case !isFolder[name] && len(g.Directories) == 0 && isIncluded(g.Files, name, s.matchesFile):
			if found, err = s.readParameters(reader, filepath.Join(top, name)); err != nil {
				return nil, err
			}
			for i, p := range found {
				found[i] = s.pathParameters(g, path.Dir(name), path.Base(name)).mergeOver(s.flattenIfLegacy(p))
			}
		}
		for _, p := range found {
			if p, err = s.withValues(p, g.Values); err != nil {
				return nil, fmt.Errorf("a git generator's values fail: %w; correct them", err)
			}
			all = append(all, p)
		}
	}
	return all, nil
}

// listTree says, for every name below top, whether it is a folder.
func listTree(reader *source.Run, top string) (map[string]bool, error) {
	isFolder := map[string]bool{}
	err := reader.Walk(top, func(name string, entry fs.DirEntry) bool {
		isFolder[name] = entry.IsDir()
		return true
	})
	return isFolder, err
}

func matchesFolder(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // Argo CD ignores a malformed pattern too
	return matched
}

// matchesFile follows git ls-files, where a star also matches a slash, and a folder stands for all in it.
func (s *set) matchesFile(pattern, name string) bool {
	pattern = path.Clean(pattern)
	compiled, err := source.Once(s.run, "glob "+pattern, func() (*glob.Pattern, error) { return glob.Compile(pattern) })
	return err == nil && compiled.Match(name) || strings.HasPrefix(name, pattern+"/")
}

// readParameters reads a file that holds one set of parameters, or a list of sets.
func (s *set) readParameters(reader *source.Run, file string) ([]parameters, error) {
	s.files = append(s.files, reader.DisplayPath(file))
	data, err := reader.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if one, err := fromYAML[parameters](string(data)); err == nil {
		return []parameters{one}, nil
	}
	all, err := fromYAML[[]parameters](string(data))
	if err != nil {
		at := finding.Position{File: reader.DisplayPath(file)}
		return nil, finding.Errorf(at, "a git generator reads this file, and it holds no map and no list of maps").
			WithFix("correct it, or the generator's pattern")
	}
	return all, nil
}

func (s *set) pathParameters(g gitGenerator, folder, file string) parameters {
	fields := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		fields["filename"] = file
		fields["filenameNormalized"] = normalize(file)
	}
	segments := strings.Split(folder, "/")
	if s.GoTemplate {
		fields["path"] = folder
		fields["segments"] = segments
		if g.PathParamPrefix != "" {
			return parameters{g.PathParamPrefix: map[string]any{"path": fields}}
		}
		return parameters{"path": fields}
	}
	name := strings.TrimPrefix(g.PathParamPrefix+".path", ".")
	p := s.flattenIfLegacy(parameters{name: fields})
	p[name] = folder
	for i, segment := range segments {
		p[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return p
}

func (s *set) withValues(p parameters, templates map[string]string) (_ parameters, err error) {
	if len(templates) == 0 {
		return p, nil
	}
	values := map[string]any{}
	for key, text := range templates {
		if values[key], err = s.render(text, p); err != nil {
			return nil, err
		}
	}
	return s.flattenIfLegacy(parameters{"values": values}).mergeOver(p), nil
}
