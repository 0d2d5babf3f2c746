// Package sarif writes findings as SARIF 2.1.0, which code scanning shows on a pull request's lines.
package sarif

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/version"
)

// invalidInput is the rule of findings that belong to no check.
const invalidInput = "invalid-input"

// linkSyntax escapes what SARIF reads as a link even in plain text.
var linkSyntax = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// Log is a SARIF file.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver driver `json:"driver"`
	} `json:"tool"`
	Results []result `json:"results"`
}

type driver struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Rules   []rule `json:"rules"`
}

type rule struct {
	ID               string `json:"id"`
	ShortDescription text   `json:"shortDescription"`
	FullDescription  text   `json:"fullDescription"`
	Help             text   `json:"help"`
}

type text struct {
	Text string `json:"text"`
}

type result struct {
	RuleID    string     `json:"ruleId"`
	Level     string     `json:"level"`
	Message   text       `json:"message"`
	Locations []location `json:"locations"`
}

type location struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

// mostResults is what GitHub takes. With more it refuses the whole file.
const mostResults = 25_000

// New returns the log of a run, and how many of the least severe results it has no room for. Code scanning refuses a
// result with no location, so one whose file is unknown is put at fallback.
func New(findings []fn.Finding, fallback string) (_ Log, leftOut int) {
	r := run{Results: []result{}}
	r.Tool.Driver = driver{Name: "vpagen", Version: version.String(), Rules: []rule{{
		ID:               invalidInput,
		ShortDescription: text{"A manifest, an annotation or the config is invalid."},
		FullDescription:  text{"No VPA can be rendered from it, or a cluster would refuse that VPA."},
		Help:             text{"Follow the advice in the message."},
	}}}
	for _, check := range checks.All {
		r.Tool.Driver.Rules = append(r.Tool.Driver.Rules, rule{
			ID:               check.Name,
			ShortDescription: text{check.When},
			FullDescription:  text{check.Why},
			Help:             text{check.Fix},
		})
	}
	for _, f := range findings {
		if f.Severity == finding.Note {
			continue
		}
		r.Results = append(r.Results, newResult(f, f.Position, fallback))
		// A pull request shows only the results on lines that it changed, which may be those of the cause alone.
		if f.Cause.File != "" && f.Cause != f.Position {
			r.Results = append(r.Results, newResult(f, f.Cause, fallback))
		}
	}
	if leftOut = max(0, len(r.Results)-mostResults); leftOut > 0 {
		slices.SortStableFunc(r.Results, func(a, b result) int { return cmp.Compare(a.Level, b.Level) })
		r.Results = r.Results[:mostResults]
	}
	return Log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{r}}, leftOut
}

func newResult(f fn.Finding, position fn.Position, fallback string) result {
	var at location
	path := filepath.ToSlash(filepath.Clean(cmp.Or(position.File, fallback)))
	at.PhysicalLocation.ArtifactLocation.URI = (&url.URL{Path: path}).String()
	at.PhysicalLocation.Region.StartLine = position.Line
	message := f.Text()
	if f.Object.Kind != "" {
		message = f.Object.String() + ": " + message
	}
	return result{
		RuleID:    cmp.Or(f.Check, invalidInput),
		Level:     string(f.Severity),
		Message:   text{linkSyntax.Replace(finding.Printable(message))},
		Locations: []location{at},
	}
}
