package argocd

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// parameters are what a generator gives a template. Their shape is the user's own.
type parameters map[string]any

// flat returns every value as text, under a key with dots, as the older syntax and selectors see them.
func (p parameters) flat() map[string]string {
	flat := map[string]string{}
	var add func(key string, value any)
	add = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				add(strings.TrimPrefix(key+"."+name, "."), inner)
			}
		case map[string]string:
			for name, inner := range value {
				flat[key+"."+name] = inner
			}
		case []any:
			for i, inner := range value {
				add(key+"."+strconv.Itoa(i), inner)
			}
		default:
			flat[key] = fmt.Sprint(value)
		}
	}
	add("", map[string]any(p))
	return flat
}

// mergeOver returns the parameters laid over others. Maps merge by key.
func (p parameters) mergeOver(under parameters) parameters {
	merged := parameters{}
	maps.Copy(merged, under)
	for key, value := range p {
		inner, isMap := value.(map[string]any)
		if below, bothMaps := merged[key].(map[string]any); isMap && bothMaps {
			value = map[string]any(parameters(inner).mergeOver(below))
		}
		merged[key] = value
	}
	return merged
}

// renderTree returns a copy of a tree with every string filled in, keys too, but for some that are left.
func (s *set) renderTree(n *yaml.Node, p parameters, left map[*yaml.Node]bool) (_ *yaml.Node, err error) {
	if n == nil || left[n] {
		return n, nil
	}
	rendered := *n
	if strings.Contains(n.Value, "{{") {
		rendered.Style = yaml.DoubleQuotedStyle
		if rendered.Value, err = s.render(n.Value, p); err != nil {
			return nil, err
		}
	}
	rendered.Content = slices.Clone(n.Content)
	for i, child := range n.Content {
		if rendered.Content[i], err = s.renderTree(child, p, left); err != nil {
			return nil, err
		}
	}
	// Argo CD's copy loses each null, so a template cannot unset a chart's value.
	dropNulls(&rendered)
	return &rendered, nil
}

func dropNulls(n *yaml.Node) {
	yaml.DeleteFunc(n, func(key string) bool { return yaml.IsNull(yaml.Get(n, key)) })
}

var placeholder = regexp.MustCompile(`\{\{(.*?)\}\}`)

// render runs a template in the set's syntax. The older one leaves a placeholder that it does not know.
func (s *set) render(text string, p parameters) (string, error) {
	if !s.GoTemplate {
		return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
			if value, known := p[strings.TrimSpace(whole[2:len(whole)-2])].(string); known {
				return value
			}
			return whole
		}), nil
	}
	return s.execute(text, map[string]any(p), 0)
}

// execute takes any data, as the function tpl does.
func (s *set) execute(text string, data any, depth int) (string, error) {
	if depth > maxNesting*maxNesting {
		return "", errors.New("tpl calls itself without end")
	}
	key := fmt.Sprint("template ", depth, s.GoTemplateOptions, text)
	parsed, err := source.Once(s.run, key, func() (*template.Template, error) { return s.parseTemplate(text, depth) })
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}

var templateOptions = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}

func (s *set) parseTemplate(text string, depth int) (*template.Template, error) {
	tpl := func(text string, data any) (string, error) { return s.execute(text, data, depth+1) }
	t := template.New("").Funcs(functions()).Funcs(template.FuncMap{"tpl": tpl})
	for _, option := range s.GoTemplateOptions {
		if !slices.Contains(templateOptions, option) {
			return nil, fmt.Errorf("%.40q is not one of the goTemplateOptions", option)
		}
		t.Option(option)
	}
	return t.Parse(text)
}

// functions are Argo CD's own, and Sprig's without those that read the environment or the network.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"] = normalize
	all["slugify"] = slugify
	all["toYaml"] = func(value any) (string, error) {
		text, err := sigsyaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = fromYAML[map[string]any]
	all["fromYamlArray"] = fromYAML[[]any]
	return all
})

func fromYAML[T any](text string) (value T, err error) {
	if _, err := yaml.ParseWithinLimits("", []byte(text)); err != nil {
		return value, err
	}
	err = sigsyaml.Unmarshal([]byte(text), &value)
	return value, err
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// normalize makes a text fit for a name.
func normalize(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), validation.DNS1123SubdomainMaxLength)], "-.")
}

// slugify takes the text last. Before it may come the longest length, and whether to cut only between words.
func slugify(args ...any) (string, error) {
	longest := 50
	betweenWords := true
	var text string
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			longest = arg
		case bool:
			betweenWords = arg
		case string:
			text = arg
		default:
			return "", fmt.Errorf("slugify takes no %T", arg)
		}
	}
	return source.Slug(normalize(text), longest, betweenWords), nil
}
