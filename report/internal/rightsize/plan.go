// Package rightsize carries recommendations into source manifests. It matches each workload to its VPAs,
// and then has the packages below it take turns until they agree: decide, locate, edit and verify.
package rightsize

import (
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

// A subject is a workload of the sources, as package decide sees it.
type subject struct {
	*decide.Workload
	source *sources.Workload
}

type planner struct {
	Options
	set      *sources.Set
	clusters []*live.State
	plan     *Plan

	subjects []*subject
	files    *edit.Files
	locator  *locate.Locator
	// locations has that of each place in use.
	locations map[*decide.Place]*locate.Location
	// patch is nil unless one is to be written.
	patch *edit.Patch
	// patchUsers is the file whose users get the patch: the kustomization beside it, or else itself.
	patchUsers string
	// roots has the Canonical ones of the paths' workloads, if there is a patch.
	roots map[string]bool
	// guesses has a warning for each source that is paired with a cluster of another name.
	guesses finding.List
	// deployed is for isMeantToChange.
	deployed map[string]bool
}

// NewPlan decides what to change, by the readings of one or more clusters. It writes nothing.
func NewPlan(set *sources.Set, readings []*live.Reading, options Options) (_ *Plan, err error) {
	if name := corev1.ResourceName(options.Resource); name != "" && !slices.Contains(kube.Resources, name) {
		return nil, fmt.Errorf("unknown resource %.40q; use cpu or memory", name)
	}
	p := &planner{Options: options, set: set, plan: newPlan(set), files: edit.NewFiles(), locations: map[*decide.Place]*locate.Location{}}
	p.locator = locate.New(set, p.files)
	for _, reading := range readings {
		state, err := reading.Link(set.Kinds)
		if err != nil {
			return nil, err
		}
		if state.ScalersUnread != nil {
			return nil, fmt.Errorf("without the HPAs, a request that one scales on might be changed: %w", state.ScalersUnread)
		}
		p.clusters = append(p.clusters, state)
	}
	if options.Patch != "" {
		if p.patch, err = edit.ReadPatch(options.Patch); err != nil {
			return nil, err
		}
	}
	if err := p.gather(); err != nil {
		return nil, err
	}
	if p.plan.Drafts, err = p.settle(); err != nil {
		return nil, err
	}
	p.warnOfBounds()
	p.record()
	return p.plan, nil
}

func (p *planner) deciding() decide.Options {
	return decide.Options{Threshold: p.Threshold, AllowLowConfidence: p.AllowLowConfidence, Only: corev1.ResourceName(p.Resource)}
}

// settle decides again after each obstacle that writing or building turns up. Each round but the last finds one.
func (p *planner) settle() ([]edit.Draft, error) {
	workloads, quotas := make([]*decide.Workload, len(p.subjects)), p.quotas()
	for i, s := range p.subjects {
		workloads[i] = s.Workload
	}
	for r := newRehearsal(p); ; {
		p.deciding().Settle(workloads, quotas)
		if p.patch != nil {
			return p.draftPatch()
		}
		if !p.areWritable() {
			continue
		}
		drafts, err := p.files.Draft(p.settings())
		if err != nil || len(drafts) == 0 {
			return nil, err
		}
		if held, err := r.run(drafts); held || err != nil {
			return drafts, err
		}
	}
}

func (p *planner) warnAt(s *subject, message, fix string) {
	p.plan.warn(finding.Finding{Object: s.source.Ref, Position: s.source.Position, Message: message, Fix: fix})
}
