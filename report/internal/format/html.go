package format

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

type page struct {
	Report                *sizing.Report
	Headline              string
	MebibytesPerMillicore int
	Endless               int
	Policy                string
	Style                 template.CSS
	Script                template.JS
}

// HTML writes one page that needs nothing else. The report is in it as JSON, which its script turns into text nodes.
func HTML(w io.Writer, r *sizing.Report) error {
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, page{
		Report: printable(r), Headline: headline(r), MebibytesPerMillicore: sizing.MebibytesPerMillicore, Endless: endless,
		// Should a name ever become markup, the browser would still neither run nor fetch it.
		Policy: "default-src 'none'; base-uri 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
		Style:  template.CSS(pageStyle), Script: template.JS(pageScript),
	})
}

// printable spells out the characters that would turn the text around them, or hide in it.
func printable(r *sizing.Report) *sizing.Report {
	spell := func(texts ...*string) {
		for _, text := range texts {
			*text = finding.Printable(*text)
		}
	}
	spellSubject := func(s *sizing.Subject) {
		spell(&s.Namespace, &s.VPA, &s.Kind, &s.Workload, &s.Profile, &s.Mode, &s.Cluster)
	}
	shown := *r
	shown.Containers, shown.Problems = slices.Clone(r.Containers), slices.Clone(r.Problems)
	shown.Namespaces, shown.Profiles = slices.Clone(r.Namespaces), slices.Clone(r.Profiles)
	for _, totals := range [][]sizing.Total{shown.Namespaces, shown.Profiles} {
		for i := range totals {
			spell(&totals[i].Name)
		}
	}
	for i := range shown.Containers {
		spellSubject(&shown.Containers[i].Subject)
		spell(&shown.Containers[i].Container)
	}
	for i := range shown.Problems {
		spellSubject(&shown.Problems[i].Subject)
		spell(&shown.Problems[i].Message)
	}
	return &shown
}

func digest(text string) string {
	// A browser hashes the text with its line ends normalized.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
