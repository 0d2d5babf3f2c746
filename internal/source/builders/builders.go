// Package builders wires every builder into a loader, for the commands that read a whole repository.
package builders

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/argocd"
	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/source/flux"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/helmfile"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// Options says how far a loader reaches, and with what.
type Options struct {
	// Expand, if set, says whether to follow Flux's and Argo CD's deployers, whatever the config says.
	Expand *bool
	// Mirrors has a local folder or archive for each chart's name, or URL, that is not to be fetched.
	Mirrors map[string]string
	// Offline allows only mirrors and the cache.
	Offline bool
	// Values, which names files, and Release are for a path that is a chart.
	Values  []string
	Release string
	// Namespace is that chart's, and that of a deployer which names none.
	Namespace string
	// Declared is true for the paths of a cluster, where every chart is built as one.
	Declared bool
	// Discovered is true for paths that the user has not chosen. No helmfile among them is run.
	Discovered bool
}

// Expands reports whether a flag asks to follow deployers.
func (o Options) Expands() bool { return o.Expand != nil && *o.Expand }

// Loader returns a loader that trusts its input, as it may for the user's own files.
func (o Options) Loader() source.Loader {
	renderer := &helm.Renderer{}
	kustomizer := kustomize.Builder{Inflate: renderer.Inflate}
	charts := helm.Builder{
		Renderer:   renderer,
		Release:    helm.Release{Name: o.Release, Namespace: o.Namespace},
		ValueFiles: o.Values,
		AnyChart:   o.Expands() || o.Declared || o.Release != "" || len(o.Values) > 0,
	}
	return source.Loader{
		Builders: []source.Builder{
			kustomizer,
			charts,
			helmfile.Builder{Helm: renderer, MayRun: !o.Discovered},
			flux.Builder{Kustomize: kustomizer, Helm: renderer},
			argocd.Builder{Kustomize: kustomizer, Helm: renderer},
			unsupported{},
		},
		Expand:    o.Expand,
		Mirrors:   o.Mirrors,
		Offline:   o.Offline,
		Namespace: o.Namespace,
	}
}

// CheckUsed refuses settings for a chart if no path was one, since they would be silently ignored.
func (o Options) CheckUsed(input *source.Input) error {
	if len(o.Values) == 0 && o.Release == "" || input.Built(helm.Kind) {
		return nil
	}
	return finding.Errorf(finding.Position{}, "--values and --release are for a PATH that is a chart, and none is").
		WithFix("name the chart's folder, or leave them out")
}

// Ledgers has the fields of each host's deployers and sources, by its name.
var Ledgers = map[string]fields.Ledger{"Flux": flux.Fields, "Argo CD": argocd.Fields, "helmfile": helmfile.Fields}

// unsupported comes last, and warns of each deployer that no other builder follows.
type unsupported struct{}

func (unsupported) Plan(_ *source.Run, req *source.Request) *source.Build {
	if req.Item == nil {
		return nil
	}
	warning := source.Unseen(source.FixListUnderTargets, "a %s of %s is not followed", req.Item.Kind, req.Item.Group())
	return &source.Build{Make: func() (source.Output, error) { return source.Output{}, warning }}
}
