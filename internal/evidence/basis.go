package evidence

import (
	"strings"
	"time"
)

// Dated names a cluster, the time of its data, which may be unknown, and the end of its history, if it has one.
type Dated struct {
	Cluster        string
	At, HistoryEnd time.Time
}

// Basis says what a report or a plan rests on. quote escapes the user's text.
func Basis(clusters []Dated, policy string, quote func(string) string) string {
	var parts []string
	for _, c := range clusters {
		parts = append(parts, quote(c.Cluster)+" "+c.when())
	}
	return "From " + strings.Join(parts, ", ") + ". The policy is " + quote(policy) + "."
}

func (d Dated) when() string {
	const layout = "2006-01-02 15:04 MST"
	text := "as of " + d.At.UTC().Format(layout)
	if d.At.IsZero() {
		text = "at an unknown time"
	}
	if !d.HistoryEnd.IsZero() {
		text += " with Prometheus up to " + d.HistoryEnd.UTC().Format(layout)
	}
	return text
}
