package format

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// A mark is a short note on a row, or on one of its comparisons.
type mark struct {
	word, meaning string
	// say returns the note in full, or "" if it does not apply. One about the whole row is asked with no comparison.
	say func(row sizing.Row, name corev1.ResourceName, c *sizing.Comparison) string
}

func when(applies bool, format string, args ...any) string {
	if !applies {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func onComparison(say func(corev1.ResourceName, *sizing.Comparison) string) func(sizing.Row, corev1.ResourceName, *sizing.Comparison) string {
	return func(_ sizing.Row, name corev1.ResourceName, c *sizing.Comparison) string {
		if c == nil {
			return ""
		}
		return say(name, c)
	}
}

func onRow(say func(sizing.Row) string) func(sizing.Row, corev1.ResourceName, *sizing.Comparison) string {
	return func(row sizing.Row, _ corev1.ResourceName, c *sizing.Comparison) string {
		if c != nil {
			return ""
		}
		return say(row)
	}
}

func capped(bound live.Bound) func(sizing.Row, corev1.ResourceName, *sizing.Comparison) string {
	return onComparison(func(name corev1.ResourceName, c *sizing.Comparison) string {
		return when(c.Capped == bound, "held by %s; VPA wants %s", bound, live.Text(name, c.UncappedTarget))
	})
}

var marks = []mark{
	{"min", "raised to minAllowed", capped(live.MinAllowed)},
	{"max", "cut to maxAllowed", capped(live.MaxAllowed)},
	{"low", "low confidence", onComparison(func(_ corev1.ResourceName, c *sizing.Comparison) string {
		return when(c.Confidence == live.Low, "low confidence")
	})},
	{"unsure", "a bound hides the range, and so the confidence", onComparison(func(_ corev1.ResourceName, c *sizing.Comparison) string {
		return when(c.Confidence == live.Unknown, "unknown confidence")
	})},
	{"floor", "VPA gives no less", onComparison(func(_ corev1.ResourceName, c *sizing.Comparison) string {
		return when(c.AtFloor, "at VPA's floor")
	})},
	{"limit", "the target is above the limit", onComparison(func(name corev1.ResourceName, c *sizing.Comparison) string {
		return when(c.PassedLimit > 0, "above the limit of %s", live.Text(name, c.PassedLimit))
	})},
	{"hpa", "an HPA scales on it", onComparison(func(_ corev1.ResourceName, c *sizing.Comparison) string {
		return when(c.ScaledBy != "", "an HPA scales on it")
	})},
	{"oom", "lately OOM-killed", onRow(func(row sizing.Row) string { return when(row.OOMKilled, "lately OOM-killed") })},
	{"fault", "its VPA is not working", onRow(func(row sizing.Row) string { return when(row.NotWorking != "", "not working: %s", row.NotWorking) })},
	{"acts", "VPA acts, so the pods may already differ from the template", onRow(func(row sizing.Row) string {
		return when(row.Acting, "pods may differ from the template")
	})},
}

// A note is a mark that applies.
type note struct {
	Word string `json:"word"`
	Text string `json:"text"`
}

// notesOn returns those of one resource, or with no name those of the whole row.
func notesOn(row sizing.Row, name corev1.ResourceName) []note {
	notes := []note{}
	var c *sizing.Comparison
	if name != "" {
		if c = row.For(name); c == nil {
			return notes
		}
	}
	for _, m := range marks {
		if text := m.say(row, name, c); text != "" {
			notes = append(notes, note{m.word, text})
		}
	}
	return notes
}

// A legend remembers the marks that were used.
type legend map[string]bool

// words returns the marks of a row's line for one resource. Those of the whole row go on its first.
func (l legend) words(row sizing.Row, name corev1.ResourceName) []string {
	notes := notesOn(row, name)
	if name == cpu || row.CPU == nil {
		notes = append(notes, notesOn(row, "")...)
	}
	words := make([]string, len(notes))
	for i, n := range notes {
		words[i], l[n.Word] = n.Word, true
	}
	return words
}

func (l legend) String() string {
	var entries []string
	for _, m := range marks {
		if l[m.word] {
			entries = append(entries, m.word+": "+m.meaning+".")
		}
	}
	return strings.Join(entries, " ")
}
