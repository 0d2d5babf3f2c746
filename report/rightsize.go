package report

import (
	"cmp"
	"context"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/report/internal/format"
)

// Sources are the manifests to rightsize, and the rest of their checkout.
type Sources struct{ loaded *rightsize.Sources }

// SourceOptions says how far sources reach into a repository. The zero value follows no deployer, unless the config
// says to.
type SourceOptions struct {
	// Context, if set, ends the load, and the making and saving of each plan for these sources.
	Context context.Context
	// Expand follows Flux Kustomizations and HelmReleases, and Argo CD Applications and ApplicationSets.
	// NoExpand follows none, whatever the config says.
	Expand, NoExpand bool
	// Mirrors has a local folder or archive for each chart's name, or URL, that is not to be fetched.
	Mirrors map[string]string
	// Offline allows only mirrors and the cache.
	Offline bool
	// Values names the values files, and Release the release, for a path that is a chart.
	Values  []string
	Release string
	// Namespace is used for that chart, and for a deployer that names none.
	Namespace string
	// Clusters chooses among the declared clusters, or among the destinations of the paths.
	Clusters []string
	// Dumps names files of evidence, which are not read as part of the folder that they lie in.
	Dumps []string
}

// Load reads files, folders, kustomizations and charts, and stdin for the path "-". With no paths, it reads the
// declared clusters.
// configFile names their vpagen config, and is empty if they hold it themselves.
func (o SourceOptions) Load(paths []string, stdin io.Reader, configFile string) (*Sources, error) {
	var expand *bool
	if o.Expand || o.NoExpand {
		expand = &o.Expand
	}
	loaded, err := rightsize.Load(cmp.Or(o.Context, context.Background()), rightsize.Request{
		Paths: paths, Clusters: o.Clusters, Dumps: o.Dumps, Stdin: stdin, ConfigFile: configFile,
		Options: builders.Options{
			Expand: expand, Mirrors: o.Mirrors, Offline: o.Offline, Values: o.Values, Release: o.Release,
			Namespace: o.Namespace,
		},
	})
	if err != nil {
		return nil, err
	}
	return &Sources{loaded}, nil
}

// Cluster is one that a config declares, with its Name and its Context.
type Cluster = kube.Cluster

// Clusters returns all that the config of the sources declares.
func (s *Sources) Clusters() []Cluster { return s.loaded.Clusters }

// Namespaces returns the namespaces of the workloads, with fallback for those that name none.
func (s *Sources) Namespaces(fallback string) []string { return s.loaded.Namespaces(fallback) }

// RightsizeOptions adjusts Rightsize.
type RightsizeOptions struct {
	// Namespace is assumed for workloads that name none. If it is empty, they match in any.
	Namespace string
	// Threshold is the smallest change worth making, in percent of the request.
	Threshold float64
	// AllowLowConfidence also takes recommendations with little history behind them.
	AllowLowConfidence bool
	// Patch is the path of a kustomize patch to write, instead of editing the sources.
	Patch string
	// Resource is "cpu" or "memory", to leave the other alone.
	Resource string
	// Named has the clusters of the snapshot that the user named. Each is then taken for no declared one of another
	// name.
	Named []string
	// Selector narrows the changes to the workloads with some labels, their own or their Namespace's: "team=shop".
	Selector string
}

// Plan holds edits that are not yet written.
type Plan struct {
	plan    *rightsize.Plan
	sources *rightsize.Sources
}

// Rightsize plans to set the sources' requests to the snapshot's recommendations, by the policy in their config.
// It writes nothing.
func (s *Snapshot) Rightsize(sources *Sources, options RightsizeOptions) (*Plan, error) {
	selector, err := labels.Parse(options.Selector)
	if err != nil {
		return nil, fmt.Errorf("the selector %.200q: %w", options.Selector, err)
	}
	plan, err := rightsize.NewPlan(sources.loaded, s.readings, rightsize.Options{
		Namespace: options.Namespace, Patch: options.Patch, Named: options.Named, Selector: selector,
		Options: decide.Options{
			Threshold: options.Threshold, AllowLowConfidence: options.AllowLowConfidence,
			Only: corev1.ResourceName(options.Resource), Now: s.options.Now,
		},
	})
	if err != nil {
		return nil, err
	}
	return &Plan{plan, sources.loaded}, nil
}

// WithSources returns the snapshot, with a report that shows what a plan for the sources really changes.
// If no plan can be made, the report says why, and keeps its upper bound.
func (s *Snapshot) WithSources(sources *Sources, options RightsizeOptions) *Snapshot {
	planned := *s
	if plan, err := s.Rightsize(sources, options); err != nil {
		planned.options.Warnings = []string{"No plan could be made for the sources: " + finding.From(err)[0].Text() +
			"."}
	} else {
		planned.options.Planned = plan.plan.Sized
	}
	return &planned
}

// Empty reports whether no file would change.
func (p *Plan) Empty() bool { return len(p.plan.Files) == 0 }

// Diff writes the edits as a unified diff.
func (p *Plan) Diff(w io.Writer) error {
	_, err := io.WriteString(w, p.plan.Drafts.Diff(terminal.PainterFor(w), p.sources.Secrets))
	return err
}

// Explain writes, for people, a line for each change, for each cause of a skip, and for each of a warning.
func (p *Plan) Explain(w io.Writer) error {
	_, err := io.WriteString(w, p.plan.Explain(terminal.PainterFor(w)))
	return err
}

// ExplainAll also writes what is already right, and how each figure came about.
func (p *Plan) ExplainAll(w io.Writer) error {
	_, err := io.WriteString(w, p.plan.ExplainAll(terminal.PainterFor(w)))
	return err
}

// Write describes the plan: as Markdown for a pull request, or as JSON.
func (p *Plan) Write(w io.Writer, as Format) error {
	switch as {
	case Markdown:
		return format.PullRequest(w, p.plan)
	case JSON:
		return output.WriteJSON(w, p.plan)
	}
	return fmt.Errorf("unknown format %q for a plan; use markdown or json", as)
}

// Save replaces each file atomically. It writes none if one has changed since it was read.
func (p *Plan) Save() error { return p.plan.Drafts.Save(p.sources.Context) }
