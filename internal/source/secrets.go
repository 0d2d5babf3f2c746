package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vpagen/vpagen/internal/finding"
)

// secrets has the values that a run took from Secrets.
type secrets struct {
	mutex  sync.Mutex
	values []string
}

// shortestSecret keeps short words, such as "true", from being redacted everywhere.
const shortestSecret = 6

// MarkSecret keeps a value out of the run's findings.
func (r *Run) MarkSecret(value string) {
	r.secrets.mutex.Lock()
	defer r.secrets.mutex.Unlock()
	value = strings.TrimSpace(value)
	if len(value) >= shortestSecret && !IsUnknown(value) {
		// A substitution drops line breaks, and may change the case.
		joined := strings.ReplaceAll(value, "\n", "")
		r.secrets.values = append(r.secrets.values, value, joined, strings.ToUpper(joined), strings.ToLower(joined))
	}
}

func (s *secrets) redactor() *strings.Replacer {
	var pairs []string
	// Builds add values in any order, so ties are broken too.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, value := range slices.SortedFunc(slices.Values(s.values), longestFirst) {
		// A message may quote a value, or only its start.
		pairs = append(pairs, value, "***", strings.Trim(fmt.Sprintf("%.100q", value), `"`), "***")
	}
	return strings.NewReplacer(pairs...)
}

// Redact takes the values of Secrets out of findings, and shows each Unknown as such.
func (in *Input) Redact(findings finding.List) finding.List {
	if in.secrets == nil {
		return findings
	}
	hide := in.secrets.redactor()
	show := strings.NewReplacer(Unknown, "<unknown>")
	for i := range findings {
		f := &findings[i]
		f.Message = show.Replace(hide.Replace(f.Message))
		f.Fix = hide.Replace(f.Fix)
		f.Object.Name = show.Replace(f.Object.Name)
		f.Object.Namespace = show.Replace(f.Object.Namespace)
	}
	return findings
}
