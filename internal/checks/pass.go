package checks

import (
	"fmt"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// A pass is one check's run over an input.
type pass struct {
	*Input
	check    Check
	level    finding.Severity
	findings *finding.List
}

// report records a finding about an object, unless the object ignores the check.
func (p *pass) report(about *kube.Object, fix, format string, args ...any) *recorded {
	if IsIgnored(about, p.check.Name) || p.isIgnoredByTemplateSource(about) {
		return &recorded{}
	}
	*p.findings = append(*p.findings, finding.Finding{
		Severity: p.level,
		Check:    p.check.Name,
		Object:   about.Ref,
		Position: about.Position,
		Message:  fmt.Sprintf(format, args...),
		Fix:      fix,
	})
	return (*recorded)(&(*p.findings)[len(*p.findings)-1])
}

// reportVPA records a finding about a VPA.
// For a hand-written one it is only a warning, and the VPA's workload can silence it too.
func (p *pass) reportVPA(v *vpa, fix, format string, args ...any) *recorded {
	if v.rendered != nil {
		return p.report(v.subject, fix, format, args...)
	}
	if v.workload != nil && IsIgnored(v.workload.Object, p.check.Name) {
		return &recorded{}
	}
	return p.report(v.subject, fix, format, args...).withSeverity(finding.Warning)
}

// recorded lets a check adjust the finding that it has just reported. It is valid until the next report.
// It is a type of its own because a Finding is an error, which callers would be expected to handle.
type recorded finding.Finding

// causedBy names the other object that has a part in the finding.
func (r *recorded) causedBy(cause *kube.Object) *recorded {
	r.Cause = cause.Position
	return r
}

// withSeverity overrides the check's level.
func (r *recorded) withSeverity(severity finding.Severity) *recorded {
	r.Severity = severity
	return r
}

// at moves the finding from its object to a more exact position.
func (r *recorded) at(position finding.Position) { r.Position = position }

// locationOf returns " (file:line)" for another object that a message names, or "" if that is unknown.
func locationOf(o *kube.Object) string {
	if o.Position.File == "" {
		return ""
	}
	return " (" + o.Position.String() + ")"
}
