// Package finding is the one shape in which every problem with an input reaches a user.
package finding

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Severity says whether a finding fails the run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	// Note fails no run, not even a strict one.
	Note Severity = "note"
)

// Position is a place in an input. Either part is zero when it is unknown.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return "line " + strconv.Itoa(p.Line)
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Ref names a Kubernetes object.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Group returns the API group, which is empty for the core group.
func (r Ref) Group() string {
	if group, _, found := strings.Cut(r.APIVersion, "/"); found {
		return group
	}
	return ""
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return Printable(strings.TrimSpace(r.Kind + " " + r.Name))
	}
	return Printable(r.Kind + " " + r.Namespace + "/" + r.Name)
}

// Finding is one problem: where it is, what is wrong and how to fix it.
type Finding struct {
	Severity Severity `json:"severity"`
	// Check is empty for problems that no config can turn off.
	Check  string `json:"check,omitempty"`
	Object Ref    `json:"object,omitzero"`
	// Part is the container and the resource of a skip.
	Part string `json:"-"`
	Position
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Cause is the place of another object that has a part in it, such as an HPA.
	Cause Position `json:"cause,omitzero"`
	// Clusters names those that have it, with commas between them, if not all of a run do.
	Clusters string `json:"clusters,omitempty"`
	// IsMended is true if the VPA was fitted so that it acts, and does no such harm.
	IsMended bool `json:"-"`
}

// Errorf returns an error-severity finding at a position.
func Errorf(at Position, format string, args ...any) Finding {
	return Finding{Severity: Error, Position: at, Message: fmt.Sprintf(format, args...)}
}

// WithFix returns the finding with advice on how to mend it.
func (f Finding) WithFix(fix string) Finding {
	f.Fix = fix
	return f
}

// Text returns the message followed by the fix.
func (f Finding) Text() string {
	if f.Fix == "" {
		return f.Message
	}
	return f.Message + "; " + f.Fix
}

// String returns the finding as one line, in the form that compilers use.
func (f Finding) String() string {
	parts := []string{f.Position.String(), string(f.Severity), f.Object.String(), f.Part, f.Text()}
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	if f.Clusters != "" {
		line += " (in " + f.Clusters + ")"
	}
	if f.Check != "" {
		line += " [" + f.Check + "]"
	}
	return Printable(line)
}

func (f Finding) Error() string { return f.String() }

// List is several findings, usable as one error.
type List []Finding

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, f := range l {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.As find a Finding in the list.
func (l List) Unwrap() []error {
	errs := make([]error, len(l))
	for i, f := range l {
		errs[i] = f
	}
	return errs
}

// Failed reports whether any finding is an error.
func (l List) Failed() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == Error })
}

// Count returns how many have a severity.
func (l List) Count(severity Severity) (count int) {
	for _, f := range l {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// Err returns the list as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// At returns the findings with a position for each that has none.
func (l List) At(at Position) List {
	placed := slices.Clone(l)
	for i := range placed {
		placed[i].Position = cmp.Or(placed[i].Position, at)
	}
	return placed
}

// Sorted returns the findings by file and line, without repeats.
func (l List) Sorted() List {
	return slices.Compact(slices.SortedStableFunc(slices.Values(l), func(a, b Finding) int {
		if order := cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Message, b.Message))
	}))
}

// joinErrorType is the type that errors.Join returns. Only that is split into its causes:
// an error of fmt.Errorf with several %w is one sentence, and stays whole.
var joinErrorType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// From turns any error into findings, keeping the positions of those that have one.
func From(err error) List {
	if err == nil {
		return nil
	}
	if several, ok := err.(interface{ Unwrap() []error }); ok && reflect.TypeOf(err) == joinErrorType {
		var each List
		for _, cause := range several.Unwrap() {
			each = append(each, From(cause)...)
		}
		return each
	}
	if list, ok := errors.AsType[List](err); ok {
		return list
	}
	if one, ok := errors.AsType[Finding](err); ok {
		return List{one}
	}
	return List{{Severity: Error, Message: err.Error()}}
}

// IsWarning reports whether an error is a Finding that does not fail the run.
func IsWarning(err error) bool {
	f, ok := errors.AsType[Finding](err)
	return ok && f.Severity == Warning
}
