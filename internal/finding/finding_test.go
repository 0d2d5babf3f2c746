package finding

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAFindingStaysOneLineOfText(t *testing.T) {
	const hostile = "a\x1b[2J\nb"
	f := Finding{
		Severity: Error,
		Position: Position{File: hostile},
		Object:   Ref{Kind: "Job", Name: hostile},
		Message:  hostile,
		Fix:      hostile,
	}
	if got, want := f.String(), `a\x1b[2J\nb: error: Job a\x1b[2J\nb: a\x1b[2J\nb; a\x1b[2J\nb`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJoinedErrorsGetALineEach(t *testing.T) {
	err := errors.Join(errors.New("first"), errors.New("second"))
	if got, want := From(err).Error(), "error: first\nerror: second"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACauseTakesOneLine(t *testing.T) {
	var list List
	add := func(severity Severity, name, message string) {
		list = append(list, Finding{Severity: severity, Check: "c", Position: Position{"f", len(list) + 1},
			Object: Ref{Kind: "Job", Name: name}, Message: message})
	}
	for i, name := range strings.Fields("a b d e g") {
		add(Warning, name, fmt.Sprint(name, " has ", i))
	}
	for chart := range strings.FieldsSeq("t u v w x y z") {
		add(Warning, "a", "no "+chart)
		add(Error, "a", "no "+chart)
	}
	lines := list.Folded()
	errors := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, "error") })
	if len(errors) != 7 || len(lines) != 13 || !slices.Contains(lines,
		"warning: 3 more for other causes: f:14 Job a, f:16 Job a, f:18 Job a; vpagen check --verbose lists each "+
			"[c]") ||
		lines[0] != "f:1: warning: Job a: a has 0 (and 4 more: f:2 Job b, f:3 Job d, f:4 Job e, …) [c]" {
		t.Error(strings.Join(lines, "\n"))
	}
}
