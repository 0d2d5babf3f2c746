package profiles

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/suggest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Profile is a named VPA spec, with what it inherits merged in.
type Profile struct {
	Name        string
	Description string
	// Extends is the profile that this one starts from, if any.
	Extends string
	// File and Line say where the profile is written. Both are zero for a built-in one.
	File string
	Line int
	// Spec has no targetRef, and only the absolute bounds.
	Spec        vpav1.VerticalPodAutoscalerSpec
	Percentages []Percentage
	// IsAutovpa is true in a config of that operator, whose profiles render as it renders them.
	IsAutovpa bool

	nameTemplate *template.Template
	origins      map[string]string
	inherited    map[string]bool
}

// Percentage is a bound that is a share of a container's own request.
type Percentage struct {
	// Container is the containerName of the policy that has the bound.
	Container string
	// Max is true in maxAllowed, and false in minAllowed.
	Max      bool
	Resource corev1.ResourceName
	Percent  float64
}

// Origin names the profile and line that set a path, such as
// "resourcePolicy.containerPolicies[*].minAllowed.cpu". It is empty if none did.
func (p *Profile) Origin(path string) string { return p.origins[path] }

// Inherits reports whether a built-in profile set a path. Such a setting may be fitted to a workload.
func (p *Profile) Inherits(path string) bool { return p.inherited[path] && !p.IsAutovpa }

// MayBeFitted reports whether it inherits a setting that can do harm.
func (p *Profile) MayBeFitted() bool {
	return p.Inherits("updatePolicy.updateMode") || p.Inherits(policy.Path(policy.AllContainers)+".controlledValues")
}

//go:embed builtin.yaml
var builtinProfiles []byte

// A definition is a profile as it is written.
type definition struct {
	name    string
	body    *yaml.Node
	builtin bool
}

func (d definition) path() string { return "profiles." + d.name }

// A resolver holds every definition, and resolves inheritance among them.
type resolver struct {
	*loader
	builtin, visible map[string]definition
	// authors holds the definition in which each node is written.
	authors map[*yaml.Node]definition
}

func (l *loader) loadProfiles(written *yaml.Node) {
	builtin, err := yaml.Parse(builtinProfiles, finding.Position{File: "builtin.yaml", Line: 1})
	l.problems = append(l.problems, finding.From(err)...)
	if l.autovpa {
		yaml.Delete(yaml.Get(builtin, "initial"), "resourcePolicy")
	}
	r := resolver{loader: l, authors: map[*yaml.Node]definition{}}
	r.builtin = r.define(builtin, true)
	r.visible = maps.Clone(r.builtin)
	maps.Copy(r.visible, r.define(written, false))

	fallback := defaultNameTemplate
	if l.autovpa {
		fallback = autovpaNameTemplate
	}
	nameTemplate := l.parseNameTemplate("nameTemplate", cmp.Or(l.source.NameTemplate, fallback))
	l.config.profiles = map[string]*Profile{}
	for name, d := range r.visible {
		l.config.profiles[name] = r.build(d, nameTemplate)
	}
	if l.config.profiles[l.config.defaultProfile] == nil {
		l.fail("defaultProfile", "%s", r.unknownProfile(l.config.defaultProfile))
	}
}

func (r resolver) unknownProfile(name string) string {
	return fmt.Sprintf("unknown profile %.100q; %s", name, suggest.Fix(name, slices.Sorted(maps.Keys(r.visible))))
}

func (r resolver) define(profiles *yaml.Node, builtin bool) map[string]definition {
	definitions := map[string]definition{}
	for key, body := range yaml.Pairs(profiles) {
		d := definition{key.Value, body, builtin}
		definitions[d.name] = d
		r.recordAuthor(body, d)
		if d.name == keys.ProfileNone {
			r.fail(d.path(), "none means opted out; give the profile another name")
		} else if d.name == "" || len(validation.IsValidLabelValue(d.name)) > 0 {
			r.fail(d.path(),
				"the name becomes a label's value; use at most 63 letters, digits, dashes, underscores and dots")
		}
	}
	return definitions
}

func (r resolver) recordAuthor(n *yaml.Node, author definition) {
	if _, known := r.authors[n]; !known {
		r.authors[n] = author
		for _, child := range n.Content {
			r.recordAuthor(child, author)
		}
	}
}

func (r resolver) build(d definition, nameTemplate *template.Template) *Profile {
	var merged profileFile
	inner := newDecoder(r.file, r.autovpa)
	inner.decode(r.inherit(d), reflect.ValueOf(&merged).Elem(), "")
	p := &Profile{
		Name: d.name, Description: yaml.Text(d.body, "description"), Extends: yaml.Text(d.body, "extends"),
		Spec: merged.VerticalPodAutoscalerSpec, Percentages: inner.percentages,
		nameTemplate: nameTemplate, origins: map[string]string{}, inherited: map[string]bool{}, IsAutovpa: r.autovpa,
	}
	for path, n := range inner.nodes {
		if author := r.authors[n]; author.builtin {
			p.origins[path], p.inherited[path] = "built-in profile "+author.name, true
		} else {
			p.origins[path] = fmt.Sprintf("profile %s, %s", author.name, finding.Position{File: r.file, Line: n.Line})
		}
	}
	if d.builtin {
		// One that this cluster cannot run is an error only where it is used.
		return p
	}
	p.File, p.Line = r.file, r.position(d.path()).Line
	if merged.NameTemplate != "" {
		p.nameTemplate = r.parseNameTemplate(d.path()+".nameTemplate", merged.NameTemplate)
	}
	for _, problem := range append(r.config.cluster.validate(&p.Spec), checkPercentages(p.Percentages)...) {
		r.fail(d.path()+"."+problem.Path, "%s", problem.Message)
	}
	return p
}

// inherit returns a definition's body laid over those of its ancestors.
func (r resolver) inherit(d definition) *yaml.Node {
	const longestChain = 64
	chain, names := []definition{d}, []string{d.name}
	for child := d; yaml.Text(child.body, "extends") != ""; child = chain[len(chain)-1] {
		name := yaml.Text(child.body, "extends")
		parent, found := r.visible[name]
		if builtin, redefines := r.builtin[name]; redefines && name == child.name {
			parent = builtin
		}
		names = append(names, name)
		switch {
		case !found:
			r.fail(child.path()+".extends", "%s", r.unknownProfile(name))
		case slices.Contains(chain, parent):
			r.fail(d.path()+".extends", "a cycle: %s; remove one extends", strings.Join(names, " → "))
		case len(chain) > longestChain:
			r.fail(d.path()+".extends", "more than %d ancestors; flatten the chain", longestChain)
		default:
			chain = append(chain, parent)
			continue
		}
		break
	}
	var merged *yaml.Node
	for _, ancestor := range slices.Backward(chain) {
		merged = overlay(merged, ancestor.body)
	}
	return merged
}
