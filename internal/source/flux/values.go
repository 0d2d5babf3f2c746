package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// gatherValues merges the files in order, then the release's own values, and then sets each targetPath.
func (r *release) gatherValues(from []dataReference) error {
	own, err := helm.ValuesOf(yaml.Get(r.Item.Tree(), "spec", "values"))
	if err != nil {
		return err
	}
	hideEncrypted(own)
	ownLayer := source.Layer{Holder: r.Item.Object, Path: []string{"spec", "values"}}
	if ownLayer.Data, err = yaml.JSON(own, yaml.Modern); err != nil {
		return err
	}
	merged := yaml.Map()
	var targeted []source.Layer
	var settings []func()
	for _, ref := range from {
		text, holder, found, err := r.valuesText(ref)
		switch {
		case err != nil:
			return err
		case !found:
		case ref.TargetPath != "":
			settings = append(settings, func() { helm.SetPath(merged, ref.TargetPath, typed(text, ref.Literal)) })
			targeted = append(targeted, helm.SettingLayer(ref.TargetPath, "a targetPath of valuesFrom"))
		default:
			values, err := r.parseValues(ref, text)
			if err != nil {
				return err
			}
			merged = yaml.Merge(merged, values)
			r.Layers = append(r.Layers, layerOf(ref, holder, text, values))
		}
	}
	merged = yaml.Merge(merged, own)
	for _, set := range settings {
		set()
	}
	r.Layers = slices.Concat(r.Layers, []source.Layer{ownLayer}, targeted)
	text, err := yaml.JSON(merged, yaml.Modern)
	r.Values = []helm.Values{{Data: text}}
	return err
}

func layerOf(ref dataReference, holder *kube.Object, text string, values *yaml.Node) source.Layer {
	layer := source.Layer{Holder: holder, Path: []string{"data", ref.key()}}
	layer.Data, _ = yaml.JSON(values, yaml.Modern) // they were parsed from JSON
	layer.Hidden = len(values.Content) == 0 && (text == source.Unknown || strings.Contains(text, source.SOPSPrefix))
	if ref.Kind == kube.SecretKind.Kind || layer.Hidden {
		layer.Fixed = ref.Kind + " " + ref.Name
	}
	return layer
}

func (ref dataReference) key() string { return cmp.Or(ref.ValuesKey, "values.yaml") }

func (r *release) valuesText(ref dataReference) (text string, holder *kube.Object, found bool, _ error) {
	known, err := r.dataOf(ref)
	if err != nil || known.hidden {
		return source.Unknown, nil, true, err
	}
	text, found = known.entries[ref.key()]
	if !found && !ref.Optional {
		problem := finding.Errorf(r.locateValuesFrom(), "%s %s has no key %.100q", ref.Kind, ref.Name, ref.key())
		return "", nil, false, problem.WithFix("correct valuesKey")
	}
	r.Sensitive = r.Sensitive || known.sensitive && text != source.Unknown
	return text, known.holder, found, nil
}

func (r *release) locateValuesFrom() finding.Position {
	return r.run.Locate(r.Item.Object, "spec", "valuesFrom")
}

// typed reads the value for a targetPath. In quotes it is always a string.
func typed(text string, literal bool) *yaml.Node {
	if literal {
		return yaml.String(text)
	}
	if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return yaml.String(strings.Trim(text, `"'`))
	}
	return helm.Typed(text)
}

func (r *release) parseValues(ref dataReference, text string) (*yaml.Node, error) {
	values, err := helm.ParseValues([]byte(text))
	// SOPS puts a whole file under the key data if it does not recognise it as YAML.
	isOpaque := yaml.Get(values, "sops") != nil && strings.HasPrefix(yaml.Text(values, "data"), source.SOPSPrefix)
	if text == source.Unknown || isOpaque {
		r.Incomplete = true
		r.findings = append(r.findings, checks.ClusterValue.Finding(r.locateValuesFrom(),
			"if they hold no name and no resources, annotate it with "+keys.Ignore+": "+checks.ClusterValue.Name,
			"only the cluster knows the values in %s %s, so the chart is rendered without them", ref.Kind, ref.Name))
		return yaml.Map(), nil
	}
	if err != nil {
		return nil, finding.Errorf(r.locateValuesFrom(), "in %s %s, %v", ref.Kind, ref.Name, err).
			WithFix("correct them")
	}
	if yaml.Get(values, "sops", "mac") != nil {
		yaml.Delete(values, "sops")
	}
	hideEncrypted(values)
	if ref.Kind == kube.SecretKind.Kind {
		markSecrets(r.run, values)
	}
	return values, nil
}

func hideEncrypted(values *yaml.Node) {
	for n := range yaml.Walk(values) {
		if strings.HasPrefix(n.Value, source.SOPSPrefix) {
			n.Value = source.Unknown
		}
	}
}

// markSecrets keeps each value of a tree, but none of its keys, out of the findings.
func markSecrets(run *source.Run, n *yaml.Node) {
	run.MarkSecret(n.Value)
	for _, value := range yaml.Pairs(n) {
		markSecrets(run, value)
	}
	for _, element := range yaml.Elements(n) {
		markSecrets(run, element)
	}
}
