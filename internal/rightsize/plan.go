// Package rightsize carries evidence of usage into a checkout, by one rule: no size changes without its own evidence.
// It pairs each workload with its cluster, locates its figures, and asks the builds whom each of those reaches. Then it
// decides, drafts and builds again, until the drafts change what was decided and nothing else.
package rightsize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/source"
)

// Options adjusts a plan.
type Options struct {
	decide.Options
	// Namespace is assumed for workloads that name none. If it is empty, they match in any.
	Namespace string
	// Patch is the kustomize patch to write, instead of the sources.
	Patch string
	// Named has the clusters whose names the user gave.
	Named []string
	// Selector, if set, narrows the workloads that are asked for.
	Selector labels.Selector
}

type planner struct {
	Options
	*Sources
	clusters []*live.State
	plan     *Plan
	subjects []*subject
	rules    *rules
	files    *change.Files
	locator  *locate.Locator
	// places has each decide.Place, by its number.
	places  []place
	numbers map[*locate.Location]decide.Place
	// origins has where the builds showed each figure to be set. isShared is true if that serves several of them.
	origins     map[use]origin
	isShared    map[*locate.Location]bool
	namesakesOf func(*subject) []namesake
	known       decide.Constraints
	// patch is the one of an earlier run, or nil if none is to be written.
	patch *locate.Patch
}

// NewPlan decides what to change, by the readings of one or more clusters. It writes nothing.
// This is the one way out for its words, and so where the values of Secrets are taken out of them.
func NewPlan(sources *Sources, readings []*live.Reading, options Options) (*Plan, error) {
	p := &planner{Options: options, Sources: sources, rules: newRules(), files: change.NewFiles(),
		known: decide.NewConstraints(), numbers: map[*locate.Location]decide.Place{}}
	p.plan = emptyPlan(sources)
	err := p.run(readings)
	// An interrupted build looks like one that failed, so nothing of such a plan can be trusted.
	if sources.Context.Err() != nil {
		return nil, context.Cause(sources.Context)
	}
	redact := (&source.Input{Secrets: sources.Secrets}).Redact
	if err != nil {
		return nil, redact(finding.From(err))
	}
	p.plan.warnings = redact(p.plan.warnings.Sorted())
	for _, warning := range p.plan.warnings {
		p.plan.Warnings = append(p.plan.Warnings, warning.String())
	}
	return p.plan, nil
}

func (p *planner) run(readings []*live.Reading) error {
	if p.Only != "" && !slices.Contains(kube.Resources, p.Only) {
		return fmt.Errorf("unknown resource %.40q; use cpu or memory", p.Only)
	}
	for _, reading := range readings {
		state, err := reading.Link(p.kinds)
		if err != nil {
			return err
		}
		if err := state.ScalersUnread; err != nil {
			return fmt.Errorf("without the HPAs, a request that one scales on might be changed: %w", err)
		}
		p.clusters = append(p.clusters, state)
	}
	for _, warning := range live.Warnings(p.clusters) {
		p.plan.warn(finding.Finding{Message: warning})
	}
	if err := cmp.Or(p.readPatch(), p.gather()); err != nil {
		return err
	}
	builds := newBuilds(p)
	if err := builds.locate(); err != nil {
		return err
	}
	if err := p.settle(builds, p.separate()); err != nil {
		return err
	}
	p.record()
	return nil
}

func (p *planner) gather() error {
	count := map[finding.Ref]int{}
	var workloads []*locate.Workload
	for _, w := range p.workloads {
		// An earlier run's patch looks like a workload, when it lies in a folder of plain files.
		if !p.isPatch(w.Position.File) {
			p.subjects = append(p.subjects, &subject{workload: w})
			workloads = append(workloads, w.Workload)
			count[w.Ref]++
		}
	}
	p.locator = locate.New(workloads, p.files, cached(func(file string) string { return p.readOnly(p.files, file) }))
	p.pair()
	p.namesakesOf = p.namesakes()
	for _, s := range p.subjects {
		p.prepare(s, count[s.Ref] > 1)
	}
	if err := p.checkEvidence(); err != nil {
		return err
	}
	p.applySelector()
	return nil
}

func cached[Key comparable, Value any](find func(Key) Value) func(Key) Value {
	known := map[Key]Value{}
	return func(key Key) Value {
		if _, found := known[key]; !found {
			known[key] = find(key)
		}
		return known[key]
	}
}

// checkEvidence fails if no workload that the user named has evidence of its own cluster.
func (p *planner) checkEvidence() error {
	var refused finding.List
	asked, vpas, unmanaged := 0, 0, 0
	for _, s := range p.subjects {
		switch {
		case !s.isAsked:
		case s.hasSource() && s.hold.Code != decide.Unpaired:
			return nil
		case s.hold.IsSet():
			refused = append(refused, s.Errorf(s.Position, "%s", Plain.say(s.hold, "")))
		case hasContainers(s.Workload.Workload):
			asked++
		}
	}
	if len(refused) > 0 {
		return refused[:min(len(refused), 5)]
	}
	for _, cluster := range p.clusters {
		vpas, unmanaged = vpas+len(cluster.VPAs), unmanaged+cluster.Unmanaged
	}
	fix := "check -n or -A"
	if slices.ContainsFunc(p.clusters, func(s *live.State) bool { return s.Record != nil }) {
		return fmt.Errorf("none of the sources' %s runs in the cluster; %s, and if kustomize renames them, "+
			"name the overlay and not its base", output.Count(asked, "workload"), fix)
	}
	if vpas > 0 {
		fix += "; if kustomize renames the workloads, name the overlay and not its base"
	}
	if unmanaged > 0 {
		fix += fmt.Sprintf("; --unmanaged adds %d that vpagen did not render", unmanaged)
	} else if vpas == 0 {
		fix += ", and that the VPAs are applied; or use --prometheus"
	}
	return fmt.Errorf("no VPA targets a workload of the sources (found %s and %s); %s",
		output.Count(vpas, "VPA"), output.Count(asked, "workload"), fix)
}

// hasSource reports whether a VPA or Prometheus could have evidence of it.
func (s *subject) hasSource() bool { return slices.ContainsFunc(s.instances, instance.hasSource) }
