// Package rightsize carries recommendations into source manifests. It matches each workload to its VPAs, and locates
// its requests and limits. Then it repeats decide, edit and verify until the edits build what was decided.
package rightsize

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// Options adjusts a plan.
type Options struct {
	// Namespace is assumed for workloads that name none. If it is empty, they match in any.
	Namespace string
	// Threshold is the smallest change worth making, in percent of the request.
	Threshold          float64
	AllowLowConfidence bool
	// Patch is the kustomize patch to write, instead of the sources.
	Patch string
	// Resource is cpu or memory, or empty for both.
	Resource string
}

type planner struct {
	Options
	set      *sources.Set
	clusters []*live.State
	plan     *Plan

	subjects []*subject
	files    *edit.Files
	locator  *locate.Locator
	// locations maps each place in use to its location.
	locations map[*decide.Place]*locate.Location
	// patch is nil unless one is to be written.
	patch *edit.Patch
	// patchOwner is the file whose users get the patch: the kustomization beside it, or else the patch itself.
	patchOwner string
	// roots holds the canonical roots of the paths' workloads. It is only set with a patch.
	roots map[string]bool
	// guesses has a warning for each source that is paired with a cluster of another name.
	guesses finding.List
}

// NewPlan decides what to change, by the readings of one or more clusters. It writes nothing.
// This is the one way out for its words, and so where the values of Secrets are taken out of them.
func NewPlan(set *sources.Set, readings []*live.Reading, options Options) (*Plan, error) {
	plan, err := newPlan(set, readings, options)
	// An interrupted build looks like one that failed, so nothing of such a plan can be trusted.
	if set.Context.Err() != nil {
		return nil, context.Cause(set.Context)
	}
	if err != nil {
		return nil, set.Loads[0].Input.Redact(finding.From(err))
	}
	hide := set.Secrets.Hider()
	for _, outcomes := range [][]Outcome{plan.Changes, plan.Skipped} {
		for i := range outcomes {
			outcomes[i].Reason = hide(outcomes[i].Reason)
		}
	}
	for _, warning := range set.Loads[0].Input.Redact(plan.warnings.Sorted()) {
		plan.Warnings = append(plan.Warnings, warning.String())
	}
	return plan, nil
}

func newPlan(set *sources.Set, readings []*live.Reading, options Options) (*Plan, error) {
	if name := corev1.ResourceName(options.Resource); name != "" && !slices.Contains(kube.Resources, name) {
		return nil, fmt.Errorf("unknown resource %.40q; use cpu or memory", name)
	}
	clusters, err := linkClusters(readings, set.Kinds)
	if err != nil {
		return nil, err
	}
	files := edit.NewFiles()
	p := &planner{
		Options:   options,
		set:       set,
		clusters:  clusters,
		plan:      emptyPlan(set),
		files:     files,
		locator:   locate.New(set, files),
		locations: map[*decide.Place]*locate.Location{},
	}
	if options.Patch != "" {
		p.patch, err = edit.ReadPatch(options.Patch)
		if err != nil {
			return nil, err
		}
	}
	if err := p.gather(); err != nil {
		return nil, err
	}
	p.plan.Drafts, err = p.settle()
	if err != nil {
		return nil, err
	}
	p.warnOfBounds()
	p.record()
	return p.plan, nil
}

func linkClusters(readings []*live.Reading, kinds kube.CustomKinds) ([]*live.State, error) {
	var clusters []*live.State
	for _, reading := range readings {
		state, err := reading.Link(kinds)
		if err != nil {
			return nil, err
		}
		if err := state.ScalersUnread; err != nil {
			return nil, fmt.Errorf("without the HPAs, a request that one scales on might be changed: %w", err)
		}
		clusters = append(clusters, state)
	}
	return clusters, nil
}

func (p *planner) decideOptions() decide.Options {
	return decide.Options{
		Threshold:          p.Threshold,
		AllowLowConfidence: p.AllowLowConfidence,
		Only:               corev1.ResourceName(p.Resource),
	}
}

// settle decides, drafts and verifies until the drafts build what was decided.
// It terminates because every round but the last blocks or moves a place.
func (p *planner) settle() ([]edit.Draft, error) {
	workloads := make([]*decide.Workload, len(p.subjects))
	for i, s := range p.subjects {
		workloads[i] = s.Workload
	}
	quotas := p.quotas()
	check := newVerifier(p)
	for p.set.Context.Err() == nil {
		p.decideOptions().Settle(workloads, quotas)
		if p.patch != nil {
			return p.draftPatch()
		}
		if p.blockUnwritable() {
			continue
		}
		drafts, err := p.files.Draft(p.settings())
		if err != nil || len(drafts) == 0 {
			return nil, err
		}
		if ok, err := check.run(drafts); ok || err != nil {
			return drafts, err
		}
	}
	return nil, context.Cause(p.set.Context)
}

func (p *planner) warnAt(s *subject, message, fix string) {
	p.plan.warn(finding.Finding{Object: s.source.Ref, Position: s.source.Position, Message: message, Fix: fix})
}
