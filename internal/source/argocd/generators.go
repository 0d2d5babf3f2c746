package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		case "clusters":
			all, err = s.clusters(body)
		case "matrix":
			all, err = s.matrix(yaml.Elements(body, "generators"), depth)
		case "merge":
			all, err = s.merge(body, depth)
		default:
			err = source.Unseen("use a list, a git or a cluster generator, or "+source.FixListUnderTargets,
				"Git cannot answer its %.40s generator", key.Value)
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
		if got, found := values[key]; !found || got != value {
			return false
		}
	}
	for _, requirement := range selector.MatchExpressions {
		if !meets(requirement, values) {
			return false
		}
	}
	return true
}

func meets(requirement metav1.LabelSelectorRequirement, values map[string]string) bool {
	value, found := values[requirement.Key]
	switch requirement.Operator {
	case metav1.LabelSelectorOpIn:
		return found && slices.Contains(requirement.Values, value)
	case metav1.LabelSelectorOpNotIn:
		return !found || !slices.Contains(requirement.Values, value)
	case metav1.LabelSelectorOpExists:
		return found
	default:
		return !found
	}
}

// flattenIfLegacy puts each value under a key with dots, unless the set uses Go templates.
// The older syntax has no nesting.
func (s *set) flattenIfLegacy(p parameters) parameters {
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
		all[i] = s.flattenIfLegacy(p)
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
		rendered, err := s.renderGenerator(generators[1], first)
		if err != nil {
			return nil, fmt.Errorf("a matrix's second generator fails: %w; correct it", err)
		}
		seconds, err := s.generate(rendered, depth+1)
		if err != nil {
			return nil, err
		}
		for _, second := range seconds {
			all = append(all, first.mergeOver(second))
		}
		if len(all) > maxParameters {
			return nil, fmt.Errorf("a matrix makes more Applications than the limit of %d; split it", maxParameters)
		}
	}
	return all, err
}

// renderGenerator leaves for later each of a generator's values that needs that generator's own parameters.
func (s *set) renderGenerator(generator *yaml.Node, p parameters) (*yaml.Node, error) {
	strict := *s
	strict.GoTemplateOptions = []string{"missingkey=error"}
	own := map[*yaml.Node]bool{}
	for n := range yaml.Walk(generator) {
		for _, kind := range []string{"git", "clusters"} {
			for _, value := range yaml.Pairs(yaml.Get(n, kind, "values")) {
				_, err := strict.render(value.Value, p)
				own[value] = err != nil
			}
		}
	}
	return s.renderTree(generator, p, own)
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
			all[i] = overrides[keyOf(p)].mergeOver(p)
		}
	}
	return all, nil
}
