// Package stream renders what the loader read, and writes the stream that results.
package stream

import (
	"cmp"
	"errors"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Options adjusts a run.
type Options struct {
	fn.Options
	// Config overrides the input's.
	Config     *profiles.Config
	OnlyVPAs   bool
	AllowEmpty bool
}

// Render renders an input. Every problem is among the result's findings.
func Render(input *source.Input, options Options) fn.Result {
	config := options.Config
	if config == nil {
		var err error
		if config, err = input.Config(); err != nil {
			return fn.Result{Findings: finding.From(err)}
		}
	}
	result := fn.Render(input.Objects(), config, options.Options)
	result.Findings = input.Redact(result.Findings)
	if len(input.Findings) > 0 {
		result.Findings = append(config.Checks.Apply(input.Findings), result.Findings...).Sorted()
	}
	if reason := whyEmpty(input, result); reason != "" && !options.AllowEmpty {
		problem := finding.Errorf(finding.Position{},
			"%s, and empty output makes a deployment tool delete everything", reason).
			WithFix("check the path or the command before the pipe, or pass --allow-empty")
		result.Findings = append(result.Findings, problem)
	}
	return result
}

// whyEmpty says what an input lacks if it looks like the output of a failed command, and else returns "".
// The VPAs of a config's targets do not make up for a stream or a file with no objects.
func whyEmpty(input *source.Input, result fn.Result) string {
	items := input.Items()
	if slices.ContainsFunc(input.Outcomes, func(o source.Outcome) bool { return o.Incomplete }) {
		return ""
	}
	if len(items) == 0 && (!input.IsOnlyFolders() || len(result.VPAs()) == 0) {
		return "the input has no objects"
	}
	for i, item := range items {
		if _, replaced := slices.BinarySearch(result.Replaced, i); !replaced && !item.IsLocalConfig() {
			return ""
		}
	}
	if len(result.VPAs()) > 0 || result.Failed() {
		return ""
	}
	return "the input has no objects but local config and VPAs of an earlier run"
}

// Write returns the documents without superseded VPAs and local config, followed by the rendered VPAs.
// Comments mark where that starts and ends.
func Write(input *source.Input, result fn.Result, options Options) ([]byte, error) {
	// The documents come first, so that their objects can be freed while the VPAs are encoded.
	out, err := passThrough(input, result, options)
	if err != nil {
		return nil, err
	}
	entries, err := encode(result.VPAs())
	if err != nil {
		return nil, err
	}
	return manifest.Mark(finish(out, entries)), nil
}

// passThrough starts a stream with what stays of the input.
func passThrough(input *source.Input, result fn.Result, options Options) (*yaml.Stream, error) {
	items := input.Items()
	replaced := map[*manifest.Item]bool{}
	for _, i := range result.Replaced {
		replaced[items[i]] = true
	}
	out := &yaml.Stream{}
	for _, document := range input.Documents {
		if options.OnlyVPAs && !slices.ContainsFunc(document.Items, (*manifest.Item).IsManagedVPA) {
			continue
		}
		err := document.AppendTo(out, func(item *manifest.Item) bool {
			return replaced[item] || item.IsLocalConfig() || options.OnlyVPAs && !item.IsManagedVPA()
		})
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// WriteVPAs returns rendered VPAs as a stream.
func WriteVPAs(vpas []*vpav1.VerticalPodAutoscaler) ([]byte, error) {
	entries, err := encode(vpas)
	return finish(&yaml.Stream{}, entries), err
}

// An entry is a VPA as it stands in a stream.
type entry struct {
	namespace, name string
	target          kube.Key
	record          record
	text            []byte
}

func encode(vpas []*vpav1.VerticalPodAutoscaler) ([]entry, error) {
	entries, errs := make([]entry, len(vpas)), make([]error, len(vpas))
	parallel.Compute(len(vpas), func(i int) {
		vpa, to := vpas[i], vpas[i].Spec.TargetRef
		target := kube.KeyOf(vpa.Namespace, finding.Ref{APIVersion: to.APIVersion, Kind: to.Kind, Name: to.Name})
		entries[i] = entry{namespace: vpa.Namespace, name: vpa.Name, target: target}
		entries[i].text, errs[i] = yaml.Encode(Tree(vpa))
	})
	return entries, errors.Join(errs...)
}

// finish ends a stream with the entries, by namespace and name.
func finish(out *yaml.Stream, entries []entry) []byte {
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for i, e := range entries {
		if comment := e.record.comment(i == 0); comment != nil {
			e.text = append(comment, e.text...)
		}
		out.Add(e.text)
	}
	return out.Bytes()
}

// vpaManifest is a VPA as it stands in a file: no status, and the keys in their usual order.
type vpaManifest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace,omitempty"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec *vpav1.VerticalPodAutoscalerSpec `json:"spec"`
}

// Tree returns a rendered VPA as it is written.
func Tree(vpa *vpav1.VerticalPodAutoscaler) *yaml.Node {
	m := vpaManifest{APIVersion: vpa.APIVersion, Kind: vpa.Kind, Spec: &vpa.Spec}
	m.Metadata.Name = vpa.Name
	m.Metadata.Namespace = vpa.Namespace
	m.Metadata.Labels = vpa.Labels
	m.Metadata.Annotations = vpa.Annotations
	root, _ := yaml.From(m) // cannot fail on a VPA
	target := yaml.Get(root, "spec", "targetRef")
	// Move apiVersion before kind and name, whose keys and values are the first four nodes.
	target.Content = slices.Concat(target.Content[4:], target.Content[:4])
	// Quoted always, so that editing the mode to Off by hand cannot make it a boolean.
	yaml.Get(root, "spec", "updatePolicy", "updateMode").Style = yaml.DoubleQuotedStyle
	return root
}
