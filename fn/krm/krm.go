// Package krm runs vpagen as a KRM function: a ResourceList gives a
// ResourceList, and a plain stream of objects gives a stream.
package krm

import (
	"cmp"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/stream"
)

// Options adjusts a run. The zero value is ready to use.
type Options struct {
	// Config overrides the functionConfig, and any config in the input.
	Config *profiles.Config
	// Namespace is assumed for objects that have none. It is matched against, and never written.
	Namespace string
	// OnlyVPAs leaves all but managed VPAs out of a stream. It does not apply to a ResourceList.
	OnlyVPAs bool
	// AllowEmpty accepts a stream with no objects.
	AllowEmpty bool
}

// Run renders the input, which findings call "stdin". If the result has
// failed, a stream gives no output and a ResourceList keeps its items.
func Run(input []byte, options Options) ([]byte, fn.Result) {
	isList := mentionsResourceList(input)
	// In a ResourceList, a regenerated VPA takes over the comments of the old one.
	reader := manifest.Reader{Keep: func(o *kube.Object) bool { return isList && o.IsManagedVPA() }}
	documents, err := reader.Read("stdin", input)
	if err := cmp.Or(err, manifest.CheckWhole("stdin", documents)); err != nil {
		return Fail(input, err)
	}
	settings := stream.Options{
		Options:    fn.Options{Namespace: options.Namespace},
		Config:     options.Config,
		OnlyVPAs:   options.OnlyVPAs,
		AllowEmpty: options.AllowEmpty,
	}
	var (
		output []byte
		result fn.Result
	)
	if list := manifest.ResourceList(documents); list != nil {
		result = renderList(list, settings)
		output, err = writeList(list, result)
	} else {
		loaded := source.FromDocuments("stdin", documents)
		result = stream.Render(loaded, settings)
		if !result.Failed() {
			output, err = stream.Write(loaded, result, settings)
		}
	}
	if err != nil {
		return Fail(input, append(finding.List(result.Findings), finding.From(err)...))
	}
	return output, result
}

// Fail answers as Run does when an error keeps it from rendering, such as a
// config that did not load: a ResourceList comes back, and a stream gives no output.
func Fail(input []byte, cause error) ([]byte, fn.Result) {
	findings := finding.From(cause)
	return passThrough(input, findings), fn.Result{Findings: findings}
}
