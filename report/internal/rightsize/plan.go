// Package rightsize carries recommendations into source manifests: it matches
// each workload to its VPA, decides on each request, and finds where that is written.
package rightsize

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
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
}

// Plan is what would change, and what would not.
type Plan struct {
	Outcomes []Outcome
	Warnings finding.List
	Edits    []Edit
	// WithoutVPA counts the sources' workloads that match no VPA, and WithoutSource the VPAs that match none of those.
	WithoutVPA, WithoutSource int
}

// Outcome is a change, or the reason for none.
type Outcome struct {
	Workload finding.Ref
	Position finding.Position
	// Subject is a container and a resource, or empty for the whole workload.
	Subject string
	Changed bool
	Text    string
}

type planner struct {
	Options
	sources *Sources
	plan    *Plan
}

// NewPlan decides what to change. It writes nothing.
func NewPlan(sources *Sources, reading *live.Reading, options Options) (*Plan, error) {
	state, err := reading.Link(sources.kinds)
	if err != nil {
		return nil, err
	}
	if state.ScalersUnread != nil {
		return nil, fmt.Errorf("without the HPAs, a request that one scales on might be changed: %w", state.ScalersUnread)
	}
	p := &planner{options, sources, &Plan{Warnings: slices.Clone(sources.warnings)}}
	matches := p.match(state.VPAs)
	if p.plan.WithoutSource == len(state.VPAs) {
		return nil, nothingMatches(len(sources.workloads), state)
	}
	files := sourceFiles{}
	for _, m := range matches {
		m.origins = files.originsOf(m.workload)
	}
	edit := p.editInPlace
	if options.Patch != "" {
		edit = p.editByPatch
	}
	if err := edit(matches); err != nil {
		return nil, err
	}
	p.warnOfBounds(matches)
	for _, m := range matches {
		for _, d := range m.decisions {
			p.plan.record(m, d)
		}
	}
	p.plan.Warnings = p.plan.Warnings.Sorted()
	return p.plan, nil
}

func (p *planner) decideAll(matches []*match) {
	for _, m := range matches {
		if reason := obstacle(m); reason != "" {
			p.plan.skip(m.Object, "%s", reason)
		} else {
			p.decide(m)
		}
	}
}

func nothingMatches(workloads int, state *live.State) error {
	fix := "check -n or -A; if kustomize renames the workloads, name the overlay and not its base"
	if state.Unmanaged > 0 {
		fix += fmt.Sprintf("; --unmanaged adds %d that vpagen did not render", state.Unmanaged)
	}
	return fmt.Errorf("no VPA targets the sources' %s, of %d found; %s", output.Count(workloads, "workload"), len(state.VPAs), fix)
}

func (p *Plan) skip(o *kube.Object, format string, args ...any) {
	p.Outcomes = append(p.Outcomes, Outcome{Workload: o.Ref, Position: o.Position, Text: fmt.Sprintf(format, args...)})
}

func (p *Plan) warn(warning finding.Finding) {
	warning.Severity = finding.Warning
	p.Warnings = append(p.Warnings, warning)
}

func (p *Plan) record(m *match, d *decision) {
	outcome := Outcome{Workload: m.Ref, Position: m.Position, Subject: d.container.Name + " " + string(d.resource), Changed: d.skipped == "", Text: d.skipped}
	// A source with no namespace may have matched in any, and the reader has to see whose figures these are.
	outcome.Workload.Namespace = m.vpa.Namespace
	if outcome.Changed {
		from := "none"
		if d.from > 0 {
			from = live.Text(d.resource, d.from)
		}
		if outcome.Text = from + " → " + d.value(); d.withLimit {
			outcome.Text += ", with its limit, to stay Guaranteed"
		}
		if d.note != "" {
			outcome.Text += ", " + d.note
		}
		if d.passedLimit != "" {
			p.warnAt(m, "the new request for "+outcome.Subject+" is above the live limit of "+d.passedLimit, "if an overlay sets that limit, name the overlay instead")
		}
		if d.doubtful {
			p.warnAt(m, "maxAllowed hides the range of "+outcome.Subject+", and so how much history is behind the cut", "check that the VPA has run for a day or more")
		}
	}
	p.Outcomes = append(p.Outcomes, outcome)
}
