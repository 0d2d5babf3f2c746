package flux

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

type postBuild struct {
	Substitute     map[string]yaml.Scalar `json:"substitute"`
	SubstituteFrom []dataReference        `json:"substituteFrom"`
	Strategy       string                 `json:"substituteStrategy"`
}

// variables are those of a postBuild.
type variables struct {
	values    map[string]string
	sensitive map[string]bool
	holders   []*kube.Object
	// hasHidden is true if the cluster has variables that Git does not. mayHaveHidden is true if an optional source
	// is not in view.
	hasHidden, mayHaveHidden bool
	// overridable has the variables that a later source, which only the cluster has, may redefine.
	overridable map[string]dataReference
	// hasUnset is true once a variable that nothing sets has been warned of.
	hasUnset bool
	findings finding.List
	run      *source.Run
}

// variablesOf returns nil if Flux substitutes nothing.
func (d deployer) variablesOf(spec *postBuild) (*variables, error) {
	if spec == nil {
		return nil, nil
	}
	v := &variables{
		run:         d.run,
		values:      map[string]string{},
		sensitive:   map[string]bool{},
		overridable: map[string]dataReference{},
	}
	for _, ref := range spec.SubstituteFrom {
		found, err := d.dataOf(ref)
		if err != nil {
			return nil, err
		}
		if found.holder != nil {
			v.holders = append(v.holders, found.holder)
		}
		v.hasHidden = v.hasHidden || found.hidden
		v.mayHaveHidden = v.mayHaveHidden || found.absent
		if found.hidden {
			for name := range v.values {
				v.overridable[name] = ref
			}
		}
		for name, value := range found.entries {
			v.set(name, value, found.sensitive && value != source.Unknown)
		}
		// The config's variables stand for what Git does not have.
		for name, value := range d.run.Cluster.Variables {
			if found.hidden || found.absent || found.entries[name] == source.Unknown {
				v.set(name, value, false)
			}
		}
	}
	for name, value := range spec.Substitute {
		v.set(name, string(value), false)
	}
	if len(v.values) == 0 && !v.hasHidden && !v.mayHaveHidden && spec.Strategy != "Always" {
		return nil, nil
	}
	return v, nil
}

func (v *variables) set(name, value string, sensitive bool) {
	delete(v.overridable, name)
	v.values[name] = value
	v.sensitive[name] = sensitive
}

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

func (v *variables) substitute(built kustomize.Built, text []byte, origin *kube.Origin) ([]byte, error) {
	if built.Labels[substituteKey] == "disabled" || built.Annotations[substituteKey] == "disabled" {
		return text, nil
	}
	v.warnOfOverridable(built, text, origin)
	v.wantUnknowns(built, text)
	evaluate := func(strict bool) (string, error) {
		return envsubst.Eval(v.withUnknowns(string(text)), func(name string) (string, bool) {
			origin.Sensitive = origin.Sensitive || v.sensitive[name]
			value, isSet := v.values[name]
			return strings.ReplaceAll(value, "\n", ""), isSet || !strict
		})
	}
	result, err := evaluate(true)
	if unset := err; unset != nil {
		if result, err = evaluate(false); err == nil && !v.hasUnset {
			v.hasUnset = true
			v.findings = append(v.findings, checks.ClusterValue.Finding(origin.Position(),
				"set it, give it a default as in ${NAME:=}, or write $${ for a dollar that is meant",
				"Flux 2.9 and later refuse its Kustomization, and older ones substitute nothing: %v", unset))
		}
	}
	if err != nil {
		return nil, finding.Errorf(finding.Position{}, "postBuild cannot substitute in %s %s: %v",
			built.Kind.Kind, built.Name, err).
			WithFix("write $${ for a dollar that is meant, or annotate it with " + substituteKey + ": disabled")
	}
	return []byte(result), nil
}

// variableInName finds a variable in a field that names a workload or a release, in a text as kustomize writes it.
// "ameOverride" covers nameOverride and fullnameOverride.
var variableInName = regexp.MustCompile(
	`(?m)(?:^  (?:name|namespace|releaseName|targetNamespace)|ameOverride): .*?\$\{(\w+)`)

func (v *variables) warnOfOverridable(built kustomize.Built, text []byte, origin *kube.Origin) {
	if !leadsToPods(built.Kind) {
		return
	}
	for _, match := range variableInName.FindAllSubmatch(text, -1) {
		name := string(match[1])
		if later, found := v.overridable[name]; found && v.values[name] != source.Unknown {
			v.findings = append(v.findings, checks.ClusterValue.Finding(origin.Position(),
				"set it under postBuild.substitute, or list that source first",
				"a name has the value that Git gives %s, but only the cluster knows whether %s %s redefines it",
				name, later.Kind, later.Name))
			return
		}
	}
}

func leadsToPods(kind schema.GroupKind) bool {
	_, isWorkload := kube.BuiltinKind(kind)
	return isWorkload || kind == kube.HelmReleaseKind || kind == kube.FluxKustomizationKind ||
		kind == kube.ResourceSetKind
}

// decisiveLine matches a field that says which workloads there are, or how large.
var decisiveLine = regexp.MustCompile(
	`(?m)(?:^  (?:name|namespace|releaseName|targetNamespace|path)|ameOverride| cpu| memory| version): .*`)

func (v *variables) wantUnknowns(built kustomize.Built, text []byte) {
	if !leadsToPods(built.Kind) || !bytes.Contains(text, []byte("${")) {
		return
	}
	for _, line := range decisiveLine.FindAllString(string(text), -1) {
		for _, at := range expressionStart.FindAllStringSubmatchIndex(line, -1) {
			if at[2] >= 0 && v.isUnknown(line[at[2]:at[3]], line[at[1]:]) {
				v.run.Want("variables", line[at[2]:at[3]])
			}
		}
	}
}

// expressionStart also matches "$$", the escape for a dollar, so that what follows it is not taken for an expression.
var expressionStart = regexp.MustCompile(`\$\$|\$\{#?(\w+)`)

// withUnknowns replaces each whole expression on a variable that only the cluster knows: a function
// such as ${NAME:0:3} would make an Unknown unrecognisable, and a default may or may not be used.
func (v *variables) withUnknowns(text string) string {
	var out strings.Builder
	for {
		match := expressionStart.FindStringSubmatchIndex(text)
		if match == nil {
			return out.String() + text
		}
		end := match[1]
		if match[2] >= 0 && v.isUnknown(text[match[2]:match[3]], text[end:]) && closingBrace(text, end) > 0 {
			out.WriteString(text[:match[0]] + source.Unknown)
			end = closingBrace(text, end)
		} else {
			out.WriteString(text[:end])
		}
		text = text[end:]
	}
}

// isUnknown takes a variable and the text after its name. One with no default is assumed to be set somewhere, so it
// is unknown if an optional source may have it.
func (v *variables) isUnknown(name, rest string) bool {
	hasDefault := strings.HasPrefix(rest, ":=") || strings.HasPrefix(rest, ":-") || strings.HasPrefix(rest, "=")
	value, defined := v.values[name]
	return value == source.Unknown || !defined && (v.hasHidden || v.mayHaveHidden && !hasDefault)
}

// closingBrace returns the index after the brace that closes an expression which is open at start, or zero.
func closingBrace(text string, start int) int {
	depth := 1
	for i := start; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			depth++
		case text[i] == '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
