package format

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// A note is a fact that bears on a row. Tables show its word, and the page shows its text.
type note struct {
	Word string `json:"word"`
	Text string `json:"text"`
}

// meanings explains each word, in the order of the legend.
var meanings = []note{
	{"min", "raised to minAllowed"},
	{"max", "cut to maxAllowed"},
	{"low", "low confidence"},
	{"unsure", "a bound hides the range, and so the confidence"},
	{"floor", "VPA gives no less"},
	{"limit", "the target is above the limit"},
	{"hpa", "an HPA scales on it"},
	{"oom", "lately OOM-killed"},
	{"throttled", "its limit hides what it needs"},
	{"uncounted", "left out of the totals, as it is unknown what its pods request over time"},
	{"fault", "its VPA is not working"},
	{"acts", "VPA acts, so the pods may already differ from the template"},
}

// resourceNotes returns the notes on a row's cpu or memory. It never returns nil, which JSON would write as null.
func resourceNotes(row sizing.Row, name corev1.ResourceName) []note {
	notes := []note{}
	c := row.For(name)
	if c == nil {
		return notes
	}
	switch c.Capped {
	case evidence.MinAllowed:
		notes = append(notes, note{"min", "held by minAllowed; VPA wants " + evidence.Text(name, c.UncappedTarget)})
	case evidence.MaxAllowed:
		notes = append(notes, note{"max", "held by maxAllowed; VPA wants " + evidence.Text(name, c.UncappedTarget)})
	}
	switch c.Confidence {
	case evidence.Low:
		notes = append(notes, note{"low", "low confidence"})
	case evidence.Unknown:
		notes = append(notes, note{"unsure", "unknown confidence"})
	}
	if c.AtFloor {
		notes = append(notes, note{"floor", "at VPA's floor"})
	}
	if c.PassedLimit > 0 {
		notes = append(notes, note{"limit", "above the limit of " + evidence.Text(name, c.PassedLimit)})
	}
	if c.ThrottledPercent > 0 {
		notes = append(notes, note{"throttled", fmt.Sprint("throttled in ", c.ThrottledPercent, "% of a day")})
	}
	switch c.Uncounted {
	case sizing.Intermittent:
		notes = append(notes, note{"uncounted", "not in the totals: no history shows how long it runs"})
	case sizing.Resized:
		notes = append(notes, note{"uncounted", "not in the totals: no pod shows what VPA has set"})
	}
	if c.ScaledBy != "" {
		notes = append(notes, note{"hpa", "an HPA scales on it"})
	}
	return notes
}

// rowNotes returns the notes on a whole row. It never returns nil either.
func rowNotes(row sizing.Row) []note {
	notes := []note{}
	if !row.OOMKilledAt.IsZero() {
		notes = append(notes, note{"oom", "OOM-killed on " + row.OOMKilledAt.Format(time.DateOnly)})
	} else if row.OOMKilled {
		notes = append(notes, note{"oom", "lately OOM-killed"})
	}
	if row.NotWorking != "" {
		notes = append(notes, note{"fault", "not working: " + row.NotWorking})
	}
	if row.Acting {
		notes = append(notes, note{"acts", "pods may differ from the template"})
	}
	return notes
}

func wordsOf(notes ...[]note) (words []string) {
	for _, n := range slices.Concat(notes...) {
		words = append(words, n.Word)
	}
	return words
}

// A legend is the set of words that a table has used.
type legend map[string]bool

// words returns the words for the line of one resource, and adds them to the legend.
// The notes on the whole row go on its first line.
func (l legend) words(row sizing.Row, name corev1.ResourceName) []string {
	words := wordsOf(resourceNotes(row, name))
	if name == cpu || row.CPU == nil {
		words = append(words, wordsOf(rowNotes(row))...)
	}
	for _, word := range words {
		l[word] = true
	}
	return words
}

func (l legend) String() string {
	var entries []string
	for _, meaning := range meanings {
		if l[meaning.Word] {
			entries = append(entries, meaning.Word+": "+meaning.Text+".")
		}
	}
	return strings.Join(entries, " ")
}
