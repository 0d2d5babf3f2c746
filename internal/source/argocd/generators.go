package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// The limits on generators. Argo CD itself nests only once.
const (
	maxNesting    = 4
	maxParameters = 10_000
)

// generate returns one set of parameters for each Application of a generator.
func (s *set) generate(generator *yaml.Node, depth int) (all []parameters, err error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("its generators nest deeper than the limit of %d; flatten them", maxNesting)
	}
	for key, body := range yaml.Pairs(generator) {
		switch key.Value {
		case "selector":
		case "list":
			all, err = s.list(body)
		case "git":
			all, err = s.git(body)
		case "matrix":
			all, err = s.matrix(yaml.Elements(body, "generators"), depth)
		case "merge":
			all, err = s.merge(body, depth)
		default:
			err = source.Unseen("use a list or a git generator, or "+source.ListUnderTargets, "Git cannot answer its %.40s generator", key.Value)
		}
	}
	if err != nil || yaml.IsNull(yaml.Get(generator, "selector")) {
		return all, err
	}
	var written metav1.LabelSelector
	if err := yaml.Decode(yaml.Get(generator, "selector"), &written); err != nil {
		return nil, fmt.Errorf("a generator's selector is malformed: %w; correct it", err)
	}
	return slices.DeleteFunc(all, func(p parameters) bool { return !selects(written, p.flat()) }), nil
}

// selects is a label selector's match, for values that need not be valid as labels.
func selects(selector metav1.LabelSelector, values map[string]string) bool {
	for key, value := range selector.MatchLabels {
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		value, holds := values[r.Key]
		if r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn {
			holds = holds && slices.Contains(r.Values, value)
		}
		return holds != (r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpExists)
	})
}

// inSyntax gives the older syntax, which knows no nesting, each value under a key with dots.
func (s *set) inSyntax(p parameters) parameters {
	if s.GoTemplate {
		return p
	}
	flat := parameters{}
	for key, value := range p.flat() {
		flat[key] = value
	}
	return flat
}

func (s *set) list(body *yaml.Node) ([]parameters, error) {
	var spec struct {
		Elements     []parameters `json:"elements"`
		ElementsYAML string       `json:"elementsYaml"`
	}
	err := yaml.Decode(body, &spec)
	more, errMore := fromYAML[[]parameters](spec.ElementsYAML)
	if err := cmp.Or(err, errMore); err != nil {
		return nil, fmt.Errorf("a list generator is malformed: %w; correct it", err)
	}
	all := slices.Concat(spec.Elements, more)
	for i, p := range all {
		all[i] = s.inSyntax(p)
	}
	return all, nil
}

// matrix gives the second generator each result of the first, which wins where both have a key.
func (s *set) matrix(generators []*yaml.Node, depth int) (all []parameters, _ error) {
	if len(generators) != 2 {
		return nil, errors.New("a matrix has not exactly two generators; correct it")
	}
	firsts, err := s.generate(generators[0], depth+1)
	for _, first := range firsts {
		filled, err := s.fillTree(generators[1], first)
		if err != nil {
			return nil, fmt.Errorf("a matrix's second generator fails: %w; correct it", err)
		}
		seconds, err := s.generate(filled, depth+1)
		if err != nil {
			return nil, err
		}
		for _, second := range seconds {
			all = append(all, first.over(second))
		}
		if len(all) > maxParameters {
			return nil, fmt.Errorf("a matrix makes more Applications than the limit of %d; split it", maxParameters)
		}
	}
	return all, err
}

// merge lays the results of each later generator over those of the first that have the same merge keys.
func (s *set) merge(body *yaml.Node, depth int) (all []parameters, _ error) {
	keyOf := func(p parameters) (key string) {
		for _, name := range yaml.Elements(body, "mergeKeys") {
			key += fmt.Sprintf("%#v ", p[name.Value])
		}
		return key
	}
	for i, generator := range yaml.Elements(body, "generators") {
		more, err := s.generate(generator, depth+1)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			all = more
			continue
		}
		overrides := map[string]parameters{}
		for _, p := range more {
			overrides[keyOf(p)] = p
		}
		for i, p := range all {
			all[i] = overrides[keyOf(p)].over(p)
		}
	}
	return all, nil
}

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Directories     []pathPattern     `json:"directories"`
	Files           []pathPattern     `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

// chosen reports whether a pattern includes a path, and none excludes it.
func chosen(patterns []pathPattern, matches func(pattern string) bool) (included bool) {
	for _, p := range patterns {
		if matches(p.Path) {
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
	if slices.ContainsFunc(slices.Concat(g.Directories, g.Files), func(p pathPattern) bool { return source.IsUnknown(p.Path) }) {
		return nil, source.Unseen(source.CommitTheValue, "only the cluster knows a path of its git generator")
	}
	top, err := repositoryAt(s.run, g.RepoURL)
	if err != nil {
		return nil, err
	}
	reader := s.run.Within(top)
	tree, err := source.Once(s.run, "tree "+top, func() (map[string]bool, error) {
		isFolder := map[string]bool{}
		return isFolder, reader.Walk(top, func(name string, entry fs.DirEntry) bool {
			isFolder[name] = entry.IsDir()
			return true
		})
	})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		var found []parameters
		switch {
		case tree[name] && !strings.Contains("/"+name, "/.") && chosen(g.Directories, func(pattern string) bool { return matchesFolder(pattern, name) }):
			found = []parameters{s.pathParameters(g, name, "")}
		case !tree[name] && len(g.Directories) == 0 && chosen(g.Files, func(pattern string) bool { return s.matchesFile(pattern, name) }):
			if found, err = s.readParameters(reader, filepath.Join(top, name)); err != nil {
				return nil, err
			}
			for i, p := range found {
				found[i] = s.pathParameters(g, path.Dir(name), path.Base(name)).over(s.inSyntax(p))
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

func matchesFolder(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // Argo CD passes over a malformed one too
	return matched
}

// matchesFile follows git ls-files, where a star also matches a slash, and a folder stands for all in it.
func (s *set) matchesFile(pattern, name string) bool {
	compiled, err := source.Once(s.run, "glob "+pattern, func() (*glob.Pattern, error) { return glob.Compile(path.Clean(pattern)) })
	return err == nil && compiled.Match(name) || strings.HasPrefix(name, path.Clean(pattern)+"/")
}

// readParameters reads a file that holds one set of them, or a list.
func (s *set) readParameters(reader *source.Run, file string) ([]parameters, error) {
	s.files = append(s.files, reader.Shown(file))
	data, err := reader.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if one, err := fromYAML[parameters](string(data)); err == nil {
		return []parameters{one}, nil
	}
	all, err := fromYAML[[]parameters](string(data))
	if err != nil {
		return nil, finding.Errorf(finding.Position{File: reader.Shown(file)}, "a git generator reads this file, and it holds no map and no list of maps").
			WithFix("correct it, or the generator's pattern")
	}
	return all, nil
}

func (s *set) pathParameters(g gitGenerator, folder, file string) parameters {
	facts := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		facts["filename"], facts["filenameNormalized"] = file, normalize(file)
	}
	segments := strings.Split(folder, "/")
	if s.GoTemplate {
		facts["path"], facts["segments"] = folder, segments
		if g.PathParamPrefix != "" {
			return parameters{g.PathParamPrefix: map[string]any{"path": facts}}
		}
		return parameters{"path": facts}
	}
	name := strings.TrimPrefix(g.PathParamPrefix+".path", ".")
	p := s.inSyntax(parameters{name: facts})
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
		if values[key], err = s.fill(text, p); err != nil {
			return nil, err
		}
	}
	return s.inSyntax(parameters{"values": values}).over(p), nil
}
