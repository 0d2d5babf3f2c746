package format

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/readiness"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page-parts.js
	partsScript string
	//go:embed page-rows.js
	rowsScript string
	//go:embed page-view.js
	viewScript string

	pageScript = partsScript + rowsScript + viewScript
)

type page struct {
	Data                  pageData
	Provenance, PriceNote string
	Policy                string
	Style                 template.CSS
	Script                template.JS
}

// pageData has each figure and each note ready, so that the script only filters, sorts and adds.
type pageData struct {
	Rows     []pageRow        `json:"rows"`
	Problems []sizing.Problem `json:"problems"`
	Verdicts []pageVerdict    `json:"verdicts"`
	ReadyFor string           `json:"readyFor"`
	Rules    string           `json:"rules"`
	By       string           `json:"by"`
	Currency string           `json:"currency"`
	Warnings []string         `json:"warnings"`
}

type pageRow struct {
	sizing.Row
	Impact int64 `json:"impact"`
	// These are by resource. The notes of the whole row are under "".
	Notes  map[corev1.ResourceName][]note `json:"notes"`
	Ranges map[corev1.ResourceName]string `json:"ranges"`
}

type pageVerdict struct {
	readiness.Verdict
	Details []string `json:"details"`
}

// HTML writes one page that needs nothing else. The report is in it as JSON, which its script turns into text nodes.
func HTML(w io.Writer, r *sizing.Report) error {
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, page{
		Data: dataOf(r), Provenance: provenance(r, finding.Printable), PriceNote: priceNote(r),
		// Should a name ever become markup, the browser would still neither run nor fetch it.
		Policy: "default-src 'none'; base-uri 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
		Style:  template.CSS(pageStyle), Script: template.JS(pageScript),
	})
}

func dataOf(r *sizing.Report) pageData {
	data := pageData{
		Rows: []pageRow{}, Problems: slices.Clone(r.Problems), Verdicts: []pageVerdict{}, By: r.By, Currency: r.Prices.Currency,
		Warnings: append([]string{}, r.Warnings...),
	}
	if r.LeftOut > 0 {
		data.Warnings = append(data.Warnings, fmt.Sprintf("--unmanaged adds %d that vpagen did not render.", r.LeftOut))
	}
	for _, row := range r.Containers {
		data.Rows = append(data.Rows, rowOf(row))
	}
	for i := range data.Problems {
		spellSubject(&data.Problems[i].Subject)
		spell(&data.Problems[i].Message)
	}
	if r.Survey != nil {
		data.ReadyFor, data.Rules = r.Profile, r.Rules
		for _, v := range r.Verdicts {
			lines := details(v)
			spellAll(lines)
			v.Reasons, v.Effect, v.Promotion = nil, "", ""
			spell(&v.Cluster, &v.Namespace, &v.Kind, &v.Workload)
			data.Verdicts = append(data.Verdicts, pageVerdict{v, lines})
		}
	}
	spell(&data.Currency, &data.ReadyFor)
	spellAll(data.Warnings)
	return data
}

func rowOf(row sizing.Row) pageRow {
	shown := pageRow{row, row.Impact(), map[corev1.ResourceName][]note{"": notesOn(row, "")}, map[corev1.ResourceName]string{}}
	for name, c := range map[corev1.ResourceName]**sizing.Comparison{cpu: &shown.CPU, memory: &shown.Memory} {
		shown.Notes[name] = notesOn(row, name)
		if *c != nil {
			*c = new(**c)
			_, _, shown.Ranges[name], _ = figures(name, *c)
			spell(&(*c).ScaledBy, &(*c).Rightsize)
		}
	}
	spellSubject(&shown.Subject)
	spell(&shown.Container, &shown.Group)
	return shown
}

// spell writes out the characters that would turn the text around them, or hide in it.
func spell(texts ...*string) {
	for _, text := range texts {
		*text = finding.Printable(*text)
	}
}

func spellAll(texts []string) {
	for i := range texts {
		spell(&texts[i])
	}
}

func spellSubject(s *sizing.Subject) {
	spell(&s.Namespace, &s.VPA, &s.Kind, &s.Workload, &s.Profile, &s.Mode, &s.Cluster)
}

func digest(text string) string {
	// A browser hashes the text with its line ends normalized.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
