package finding

import (
	"errors"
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
