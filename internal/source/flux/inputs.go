package flux

import (
	"cmp"
	"fmt"
	"hash/adler32"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

var inputProvider = schema.GroupKind{Group: operatorGroup, Kind: "ResourceSetInputProvider"}

// maxPermutations is the operator's own limit.
const maxPermutations = 10_000

// An input is what a ResourceSet fills its templates with, once. Its shape is the user's own.
type input = map[string]any

type inputSpec struct {
	Inputs     []input `json:"inputs"`
	InputsFrom []struct {
		Name     string                `json:"name"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"inputsFrom"`
	InputStrategy inputStrategy `json:"inputStrategy"`
}

type inputStrategy struct {
	Name                  string `json:"name"`
	IncludeEmptyProviders bool   `json:"includeEmptyProviders"`
}

type providerSpec struct {
	Type          string `json:"type"`
	DefaultValues input  `json:"defaultValues"`
}

// A provider is a ResourceSet itself, or an object that it takes inputs from.
type provider struct {
	finding.Ref
	inputs []input
}

// inputsOf returns the inputs that Git has, and a warning for each provider whose inputs it lacks.
// A set that has none, and asks for none, is filled once.
func (d deployer) inputsOf(spec inputSpec) (_ []input, unseen finding.List, _ error) {
	if len(spec.Inputs)+len(spec.InputsFrom) == 0 {
		return []input{nil}, nil, nil
	}
	items, unseen, err := d.findProviders(spec)
	if err != nil {
		return nil, nil, err
	}
	providers := []provider{{d.Item.Ref, spec.Inputs}}
	for _, item := range items {
		static, err := source.DecodeSpec[providerSpec](item)
		if err != nil {
			return nil, nil, err
		}
		if static.Type != "Static" {
			unseen = append(unseen, finding.From(source.Unseen(source.FixListUnderTargets,
				"Git cannot answer its provider %s, of the type %.40s", item.Name, static.Type))...)
			continue
		}
		values := input{}
		maps.Copy(values, static.DefaultValues)
		// It comes from the object's UID, so all that is known is that each has another.
		values["id"] = fmt.Sprint(source.Unknown, adler32.Checksum([]byte(item.Name)))
		providers = append(providers, provider{item.Ref, []input{values}})
	}
	if len(unseen) > 0 && spec.InputStrategy.Name == "Permute" {
		return nil, unseen, nil
	}
	inputs, err := spec.InputStrategy.combine(providers)
	return inputs, unseen, err
}

func (d deployer) findProviders(spec inputSpec) (items []*manifest.Item, unseen finding.List, _ error) {
	for _, from := range spec.InputsFrom {
		var found []*manifest.Item
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		switch {
		case from.Name != "":
			found = make([]*manifest.Item, 1)
			found[0], err = d.Find(kube.Key{GroupKind: inputProvider, Namespace: d.Namespace, Name: from.Name})
		case err == nil:
			found, err = d.FindAll(inputProvider, func(item *manifest.Item) bool {
				return cmp.Or(item.Namespace, d.Namespace) == d.Namespace && selector.Matches(labels.Set(item.Labels))
			})
		}
		switch {
		case err != nil:
			return nil, nil, err
		case len(found) == 0 || found[0] == nil:
			unseen = append(unseen, finding.From(source.Unseen("add it to the paths, or "+source.FixListUnderTargets,
				"no provider of its inputs is in view for %s", cmp.Or(from.Name, selector.String())))...)
		default:
			items = append(items, found...)
		}
	}
	slices.SortFunc(items, func(a, b *manifest.Item) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(items), unseen, nil
}

func (s inputStrategy) combine(providers []provider) (all []input, _ error) {
	for _, p := range providers {
		for i, values := range p.inputs {
			p.inputs[i] = input{}
			maps.Copy(p.inputs[i], values)
			p.inputs[i]["provider"] = input{
				"apiVersion": p.APIVersion, "kind": p.Kind, "name": p.Name, "namespace": p.Namespace,
			}
		}
		all = append(all, p.inputs...)
	}
	if s.Name != "Permute" || len(all) == 0 {
		return all, nil
	}
	return permute(slices.DeleteFunc(providers, func(p provider) bool {
		return len(p.inputs) == 0 && !s.IncludeEmptyProviders
	}))
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// permute takes one input of each provider, under that one's name. The id is a checksum of which ones it took.
func permute(providers []provider) ([]input, error) {
	all, choices := []input{{}}, []string{""}
	for _, p := range providers {
		if len(all)*len(p.inputs) > maxPermutations {
			return nil, fmt.Errorf("its inputs have more permutations than the limit of %d; split it", maxPermutations)
		}
		key := notInKey.ReplaceAllString(p.Name, "_")
		var longer []input
		var longerChoices []string
		for i, partial := range all {
			for j, values := range p.inputs {
				next := maps.Clone(partial)
				next[key] = values
				longer = append(longer, next)
				longerChoices = append(longerChoices, fmt.Sprintf("%s/%s=%d", choices[i], key, j))
			}
		}
		all, choices = longer, longerChoices
	}
	for i, values := range all {
		values["id"] = fmt.Sprint(adler32.Checksum([]byte(strings.TrimPrefix(choices[i], "/"))))
	}
	return all, nil
}
