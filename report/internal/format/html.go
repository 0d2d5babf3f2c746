package format

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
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
	//go:embed page-history.js
	historyScript string
	//go:embed page-rows.js
	rowsScript string
	//go:embed page-view.js
	viewScript string

	pageScript = partsScript + historyScript + rowsScript + viewScript
)

type page struct {
	Data             pageData
	Basis, PriceNote string
	Uncovered        uncovered
	Policy           string
	Style            template.CSS
	Script           template.JS
}

// pageData has each figure and each note ready, so that the script only filters, sorts and adds.
type pageData struct {
	Rows     []pageRow     `json:"rows"`
	Problems []pageProblem `json:"problems"`
	Verdicts []pageVerdict `json:"verdicts"`
	ReadyFor string        `json:"readyFor"`
	Rules    string        `json:"rules"`
	By       string        `json:"by"`
	Currency string        `json:"currency"`
	Warnings []string      `json:"warnings"`
}

type pageRow struct {
	sizing.Row
	Impact int64 `json:"impact"`
	// Notes and Ranges are by resource. The notes on the whole row are under "".
	Notes  map[corev1.ResourceName][]note `json:"notes"`
	Ranges map[corev1.ResourceName]string `json:"ranges"`
	// Histories has those that Prometheus gives.
	Histories map[corev1.ResourceName]pageHistory `json:"histories"`
}

type pageHistory struct {
	evidence.Chart
	// Next is the request as rightsize would leave it.
	Next   int64  `json:"next"`
	Replay string `json:"replay"`
}

type pageProblem struct {
	sizing.Problem
	Group string `json:"group"`
}

type pageVerdict struct {
	readiness.Verdict
	Group   string   `json:"group"`
	Details []string `json:"details"`
	Rule    string   `json:"rule"`
}

// HTML writes one page that needs nothing else. The report is in it as JSON, which its script turns into text nodes.
func HTML(w io.Writer, r *sizing.Report, states []*live.State) error {
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	// Should a name ever become markup, the browser would still neither run nor fetch it.
	policy := "default-src 'none'; base-uri 'none'; " +
		"style-src " + digest(pageStyle) + "; script-src " + digest(pageScript)
	return parsed.Execute(w, page{
		Data:  dataOf(r, groupsOf(states, r.By)),
		Basis: basis(r, finding.Printable),
		PriceNote: priceNote(r, finding.Printable) + " Reachable is " + atMost(r) +
			"what vpactl rightsize would take. " + onlyOnceItShrinks,
		Uncovered: uncoveredOf(r, len(r.Uncovered)),
		Policy:    policy,
		Style:     template.CSS(pageStyle),
		Script:    template.JS(pageScript),
	})
}

func dataOf(r *sizing.Report, groups map[workloadKey]string) pageData {
	data := pageData{
		Rows:     []pageRow{},
		Problems: []pageProblem{},
		Verdicts: []pageVerdict{},
		By:       r.By,
		Currency: r.Prices.Currency,
		Warnings: append([]string{}, r.Warnings...),
	}
	if r.LeftOut > 0 {
		data.Warnings = append(data.Warnings, unmanagedHint(r))
	}
	for _, row := range r.Containers {
		data.Rows = append(data.Rows, rowOf(row))
	}
	for _, p := range r.Problems {
		group := groups[workloadKey{p.Cluster, p.Target()}]
		escapeSubject(&p.Subject)
		escape(&p.Message, &group)
		data.Problems = append(data.Problems, pageProblem{p, group})
	}
	if r.Readiness != nil {
		data.ReadyFor = r.Profile
		data.Rules = r.Rules
		unready := unreadyIn(r.Readiness)
		for _, v := range r.Verdicts {
			lines := details(v, unready)
			escapeAll(lines)
			v.Reasons, v.Effect, v.Promotion = nil, "", "" // Details has them
			group := groups[workloadKey{v.Cluster, v.Ref()}]
			escape(&v.Cluster, &v.Namespace, &v.Kind, &v.Workload, &group)
			data.Verdicts = append(data.Verdicts, pageVerdict{v, group, lines, v.Rule})
		}
	}
	escape(&data.Currency, &data.ReadyFor)
	escapeAll(data.Warnings)
	return data
}

func rowOf(row sizing.Row) pageRow {
	shown := pageRow{
		Row:       row,
		Impact:    row.Impact(),
		Notes:     map[corev1.ResourceName][]note{"": rowNotes(row)},
		Ranges:    map[corev1.ResourceName]string{},
		Histories: map[corev1.ResourceName]pageHistory{},
	}
	for _, name := range kube.Resources {
		shown.Notes[name] = resourceNotes(row, name)
		if c := row.For(name); c != nil {
			shown.Ranges[name] = rangeText(name, c)
			if c.Series != nil {
				shown.Histories[name] = pageHistory{c.Series.Chart(name), c.Next, describeReplay(name, c.Replay)}
			}
		}
	}
	shown.CPU = escapedCopy(row.CPU)
	shown.Memory = escapedCopy(row.Memory)
	escapeSubject(&shown.Subject)
	escape(&shown.Container, &shown.Group)
	return shown
}

func escapedCopy(c *sizing.Comparison) *sizing.Comparison {
	if c == nil {
		return nil
	}
	escaped := *c
	escape(&escaped.ScaledBy, &escaped.Rightsize)
	return &escaped
}

// escape writes out control characters, which could reverse the text around them or hide in it.
func escape(texts ...*string) {
	for _, text := range texts {
		*text = finding.Printable(*text)
	}
}

func escapeAll(texts []string) {
	for i := range texts {
		escape(&texts[i])
	}
}

func escapeSubject(s *sizing.Subject) {
	escape(&s.Namespace, &s.VPA, &s.Kind, &s.Workload, &s.Profile, &s.Mode, &s.Cluster)
}

func digest(text string) string {
	// A browser hashes the text with its line ends normalized.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
