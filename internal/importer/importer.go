// Package importer turns hand-written VPAs into the profiles and targets of a config, and plans their removal.
// It takes a VPA only once a render has given one of the same name that means the same.
package importer

import (
	"slices"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/object"
	"github.com/vpagen/vpagen/internal/settings"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/profiles"
)

// Importer holds what an import starts from.
type Importer struct {
	Paths []string
	// Namespace is assumed for objects that have none.
	Namespace string
	// Load reads the paths, with drafts in place of those files. The keys are Canonical.
	Load func(drafts map[string][]byte) (*source.Input, error)
	// ConfigFile is the config to add to, if the paths hold none. NewConfig is its text, if it has none.
	ConfigFile string
	NewConfig  []byte
	// Remove plans the edits too, and takes only the VPAs that those can remove.
	Remove bool
}

// Plan is what an import would do.
type Plan struct {
	// Config is the whole config, with the VPAs in it.
	Config     []byte
	ConfigFile string
	// Taken counts the VPAs, and Profiles names those that they use.
	Taken    int
	Profiles []string
	// LeftOut has a finding for each VPA that is not taken. Notes say what changes for those that are.
	LeftOut, Notes finding.List
	// Unseen names what the run passed by, and so may have VPAs too.
	Unseen finding.List
	// Sources has the paths that are still there to render afterwards: not a dump, nor a file that is deleted.
	Sources []string
	// Edits is in the order in which to make them. It is empty unless Remove is set.
	Edits []Edit
}

// A run is one call of Plan.
type run struct {
	Importer
	input  *source.Input
	base   *configFile
	graph  *kube.Graph
	before fn.Result

	leftOut finding.List
}

// Plan reads the paths, and writes nothing.
func (i Importer) Plan() (*Plan, error) {
	r, err := i.newRun()
	if err != nil {
		return nil, err
	}
	taken := r.candidates()
	var files *remover
	if i.Remove {
		files = newRemover(r)
		taken = r.keep(taken, files.obstacle)
	}
	// Leaving a VPA out can change the profiles, so the rest are tried again.
	var text []byte
	var config *profiles.Config
	for tried := -1; tried != len(taken); {
		tried = len(taken)
		if text, config, err = r.base.with(taken, r.graph); err != nil {
			return nil, err
		}
		rendered := vpasByTarget(r.render(without(r.input.Objects(), taken), config), r.Namespace)
		taken = r.keep(taken, func(c *candidate) string { return c.difference(rendered[c.key], r.Namespace) })
	}
	plan := &Plan{Config: text, ConfigFile: r.base.path, Taken: len(taken), LeftOut: r.input.Redact(r.leftOut.Sorted())}
	plan.Unseen = settings.Checks(config).Apply(r.input.Findings).Sorted()
	for _, c := range taken {
		plan.Profiles, plan.Notes = append(plan.Profiles, c.profile), append(plan.Notes, r.notes(c, config)...)
	}
	slices.Sort(plan.Profiles)
	plan.Profiles, plan.Notes = slices.Compact(plan.Profiles), r.input.Redact(plan.Notes.Sorted())
	if i.Remove && len(taken) > 0 {
		plan.Edits, err = files.plan(taken, text, config)
		plan.Sources = files.sources()
	}
	return plan, err
}

func (i Importer) newRun() (_ *run, err error) {
	r := &run{Importer: i}
	// An empty config, such as the shell makes for the output, must not keep the paths from being expanded.
	first := map[string][]byte{}
	if text, _ := (&source.Disk{}).ReadFile(i.ConfigFile); len(text) == 0 {
		first[source.Canonical(i.ConfigFile)] = i.NewConfig
	}
	if r.input, err = i.Load(first); err != nil {
		return nil, err
	}
	if r.base, err = openConfig(r.input, i.ConfigFile, i.NewConfig); err != nil {
		return nil, err
	}
	objects := r.input.Objects()
	r.graph, r.before = kube.NewGraph(objects, settings.Kinds(r.base.config), i.Namespace).Link(), r.render(objects, r.base.config)
	return r, nil
}

func (r *run) render(objects []*kube.Object, config *profiles.Config) fn.Result {
	return fn.Render(object.Seal(objects), config, fn.Options{Namespace: r.Namespace, Explain: true})
}

// keep returns the candidates against which there is no reason, and records the others.
func (r *run) keep(candidates []*candidate, reason func(*candidate) string) []*candidate {
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		why := reason(c)
		if why != "" {
			r.leftOut = append(r.leftOut, warning(c.Object, "left out: %s", why))
		}
		return why != ""
	})
}

func warning(about *kube.Object, format string, args ...any) finding.Finding {
	f := about.Errorf(about.Position, format, args...)
	f.Severity = finding.Warning
	return f
}
