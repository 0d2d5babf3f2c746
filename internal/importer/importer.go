// Package importer turns hand-written VPAs into the profiles and targets of a config, and plans their removal.
// It takes a VPA only if the new config renders an equivalent one of the same name.
package importer

import (
	"context"
	"slices"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
)

// Importer holds what an import starts from.
type Importer struct {
	Paths []string
	// Namespace is assumed for objects that have none.
	Namespace string
	// Load reads the paths, with drafts in place of those files.
	Load func(drafts source.Drafts) (*source.Input, error)
	// Survey builds the whole checkout around them, within the Context.
	Survey  func() (*fleet.Checkout, error)
	Context context.Context
	// ConfigFile is the config to add to, if the paths hold none. NewConfig is its text, if it has none.
	ConfigFile string
	NewConfig  []byte
	// NamesConfig is true if the user named that file.
	NamesConfig bool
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
	// Unseen has the warnings of the load, such as for a source that was not built and may hold more VPAs.
	Unseen finding.List
	// Sources has the paths to render afterwards: all but cluster dumps and deleted files.
	Sources []string
	// Edits is empty unless Remove is set.
	Edits change.Set
}

// A run is one call of Plan.
type run struct {
	Importer
	input *source.Input
	base  *configFile
	graph *kube.Graph
	// before is the render of the input as it is.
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
		if files, err = newRemover(r); err != nil {
			return nil, err
		}
		taken = r.filter(taken, files.checkRemovable)
	}
	// Leaving a VPA out can change the profiles, so the rest are tried again until none is left out.
	var text []byte
	var config *profiles.Config
	for {
		if text, config, err = r.base.withCandidates(taken, r.graph); err != nil {
			return nil, err
		}
		rendered := vpasByTarget(r.render(afterImport(r.input.Objects(), taken), config), r.Namespace)
		if noteFits(taken, rendered) {
			continue
		}
		tried := len(taken)
		taken = r.filter(taken, func(c *candidate) string { return c.difference(rendered[c.key], r.Namespace) })
		if len(taken) == tried {
			break
		}
	}
	var names []string
	var notes finding.List
	for _, c := range taken {
		names = append(names, c.profile)
		notes = append(notes, r.notes(c, config)...)
	}
	slices.Sort(names)
	plan := &Plan{
		Config:     text,
		ConfigFile: r.base.path,
		Taken:      len(taken),
		Profiles:   slices.Compact(names),
		LeftOut:    r.input.Redact(r.leftOut.Sorted()),
		Notes:      r.input.Redact(notes.Sorted()),
		Unseen:     config.Checks.Apply(r.input.Findings).Sorted(),
	}
	if i.Remove && len(taken) > 0 {
		err = files.plan(taken, text, config)
		plan.Edits, plan.Sources = files.Set, files.sources()
	}
	return plan, err
}

// noteFits marks the candidates that a built-in profile would not render as they are, and reports whether any is new.
func noteFits(candidates []*candidate, rendered map[kube.Key]outcome) (found bool) {
	for _, c := range candidates {
		if !c.wouldBeFitted && slices.ContainsFunc(rendered[c.key].Settings, func(s fn.Setting) bool {
			return s.Fitted
		}) {
			c.wouldBeFitted, found = true, true
		}
	}
	return found
}

func (i Importer) newRun() (_ *run, err error) {
	r := &run{Importer: i}
	// An empty config file, as a shell redirect of the output creates, must not keep the paths from being expanded.
	overlay := source.Drafts{}
	if text, _ := (&source.Disk{}).ReadFile(i.ConfigFile); len(text) == 0 &&
		(i.NamesConfig || (&source.Disk{}).Has(i.ConfigFile)) {
		overlay[source.Canonical(i.ConfigFile)] = i.NewConfig
	}
	if r.input, err = i.Load(overlay); err != nil {
		return nil, err
	}
	if r.base, err = openConfig(r.input, i.ConfigFile, i.NewConfig); err != nil {
		return nil, err
	}
	objects := r.input.Objects()
	r.graph = kube.NewGraph(objects, r.base.config.Kinds, i.Namespace).Link()
	r.before = r.render(objects, r.base.config)
	return r, nil
}

func (r *run) render(objects []*kube.Object, config *profiles.Config) fn.Result {
	return fn.Render(objects, config, fn.Options{Namespace: r.Namespace, Explain: true})
}

// filter drops the candidates for which reason returns a text, and records them as left out.
func (r *run) filter(candidates []*candidate, reason func(*candidate) string) []*candidate {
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
