package report

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var picture = flag.String("picture", "", "save a screenshot of a page of 2,000 rows to this absolute `path`")

const firstRow = "#containers .row b"

func (b browser) rows() int { return ask[int](b, "$$('#containers .row').length") }

func (b browser) shows(selector string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if text := b.text(selector); !strings.Contains(text, part) {
			b.Errorf("%q is missing from %s: %.600s", part, selector, text)
		}
	}
}

// showsTotal holds the page's own sums to the program's.
func (b browser) showsTotal(total sizing.Total) {
	b.Helper()
	expect(b.T, "the tile", live.Brief("cpu", total.CPU.Spare), b.text("#tiles strong"))
	headline := strings.ReplaceAll(b.text("#headline"), ",", "")
	for _, part := range []string{fmt.Sprint(total.Containers, " containers"), fmt.Sprintf("%.2f USD is spare", total.Cost.Spare), fmt.Sprintf("%.2f USD is reachable", total.Cost.Reachable)} {
		if !strings.Contains(headline, part) {
			b.Errorf("%q is missing from: %s", part, headline)
		}
	}
}

func TestThePageInABrowser(t *testing.T) {
	large := snapshotOf(t, Scope{}, fleet(2000))
	report, b := reportOf(t, large), newBrowser(t)
	run := func(name string, test func(browser, sizing.Report)) {
		t.Run(name, func(t *testing.T) {
			b := browser{t, b.ctx}
			b.open(large, 1280)
			test(b, report)
		})
	}
	run("the address keeps the view", addressKeepsTheView)
	run("the rows behind a tile", rowsBehindATile)
	run("sorting", sorting)
	run("printing", printing)
	run("three widths", threeWidths)
	run("what bears on a row", whatBearsOnARow)
	run("odd reports", oddReports)
	if *picture != "" {
		b.open(large, 1280)
		if err := os.WriteFile(*picture, result(b, chromedp.CaptureScreenshot()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func addressKeepsTheView(b browser, report sizing.Report) {
	team := report.Namespaces[0]
	b.showsTotal(report.Total)
	expect(b.T, "the largest", report.Containers[0].Workload, b.text(firstRow))
	b.press("#namespaces tbody button")
	expect(b.T, "the focus", team.Name, ask[string](b, "document.activeElement.innerText"))
	b.press("[data-sort=name]")
	first := b.text(firstRow)
	b.do(chromedp.Reload())
	b.showsTotal(team)
	expect(b.T, "the first row after a reload", first, b.text(firstRow))
	expect(b.T, "the box", team.Name, ask[string](b, "$('[name=namespace]').value"))
	b.back()
	b.back()
	b.showsTotal(report.Total)
	expect(b.T, "the box after Back", "", ask[string](b, "$('[name=namespace]').value"))

	b.do(chromedp.SendKeys(chromedp.CSS("[name=text]"), "1996 CART"))
	b.shows("#shown", "1 of 2,000 containers")
	expect(b.T, "the row of two words", "cart-1996", b.text(firstRow))
	b.back()
	b.showsTotal(report.Total)

	ask[string](b, "location.hash = 'namespace=gone&sort=constructor'")
	b.do(chromedp.Reload())
	b.showsTotal(report.Total)
}

func rowsBehindATile(b browser, report sizing.Report) {
	short := slices.DeleteFunc(slices.Clone(report.Containers), func(r sizing.Row) bool { return r.Memory.Total.Short == 0 })
	shortest := slices.MaxFunc(short, func(x, y sizing.Row) int { return int(x.Memory.Total.Short - y.Memory.Total.Short) })
	const tile = "[data-key='tile memory.short']"
	before := b.text(tile + " strong")
	b.press(tile)
	expect(b.T, "the first", shortest.Workload, b.text(firstRow))
	expect(b.T, "the tile of those rows", before, b.text(tile+" strong"))
	expect(b.T, "the focus", "true", ask[string](b, "document.activeElement.ariaPressed"))
	b.press("#next")
	expect(b.T, "rows after Show more", 200, b.rows())
	b.press("#all")
	expect(b.T, "rows after Show all", len(short), b.rows())
	expect(b.T, "the focus after its button has gone", "toggle", ask[string](b, "document.activeElement.className"))
}

func sorting(b browser, _ sizing.Report) {
	ask[bool](b, "(scrollTo(0, 3000), true)")
	b.press("[data-sort=name]")
	expect(b.T, "by name", "auth-5", b.text(firstRow))
	expect(b.T, "the first row is in view", true, ask[bool](b, "$('.row').getBoundingClientRect().top >= $('#containers thead').getBoundingClientRect().bottom - 1"))
	expect(b.T, "the heading", "ascending", ask[string](b, "document.activeElement.closest('th').ariaSort"))
	b.press("[data-sort=name]")
	expect(b.T, "reversed", "search-1995", b.text(firstRow))
	expect(b.T, "sorted headings", 1, ask[int](b, "$$('[aria-sort]').length"))
}

func printing(b browser, _ sizing.Report) {
	b.choose("state", "capped")
	ask[bool](b, "(addEventListener('beforeprint', () => { window.printed = $$('#containers .row').length; }), true)")
	result(b, chromedp.PrintToPDF())
	expect(b.T, "printed rows", 222, ask[int](b, "window.printed"))
	b.showOn("print")
	expect(b.T, "the filter is on paper", true, ask[bool](b, "$('#shown').checkVisibility()"))
	b.shows("#shown", "222 of 2,000 containers: Held by a bound")
	b.showOn("screen")
}

func threeWidths(b browser, _ sizing.Report) {
	for _, width := range []int64{390, 800, 1280} {
		b.do(chromedp.EmulateViewport(width, 844))
		b.press(".toggle")
		expect(b.T, fmt.Sprint("the page's width at ", width), width, ask[int64](b, "document.documentElement.scrollWidth"))
		expect(b.T, fmt.Sprint("a figure is in view at ", width), true, ask[bool](b, "$('#tiles strong').getBoundingClientRect().bottom + scrollY < innerHeight"))
		cut := ask[[]string](b, "$$('.row td, .name small, #containers th').filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText).slice(0, 3)")
		expect(b.T, fmt.Sprint("what is cut off at ", width), "", strings.Join(cut, ", "))
		b.shows(".row", "Off")
	}
}

func whatBearsOnARow(b browser, _ sizing.Report) {
	web := deployment("web", 3, "{name: app, resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 8Gi}}}")
	paused := strings.Replace(vpa("held", "updatePolicy: {updateMode: 'Off'}", recommends("target: {cpu: 90m}, uncappedTarget: {cpu: 4}")),
		"labels:", "annotations: {vpagen.dev/paused: 'true'}, labels:", 1)
	b.open(snapshotOf(b.T, Scope{}, web, vpa("web", "", recommends("target: {cpu: 200m, memory: 4631Mi}")), history(8*day), killed("web-1", day),
		hpa("{resource: {name: cpu, target: {averageUtilization: 70}}}"), deployment("held", 1, "{name: app}"), paused), 1280)
	b.shows(".row", "an HPA scales on it", "lately OOM-killed", "pods may differ from the template", "4631Mi")
	b.shows(".row + .row", "not working: paused", "unknown confidence", "VPA wants 4000m")
	b.press(".toggle")
	expect(b.T, "the block", "resources:\n  requests:\n    cpu: 1\n    memory: 4631Mi\n  limits:\n    memory: 8Gi\n", ask[string](b, "$('.details pre').textContent"))
	b.shows(".usage", "p90", "177m", "request", "1000m")
	b.press(".details button")
	b.shows(".details", "HorizontalPodAutoscaler scaler scales on it")
	expect(b.T, "what is selected", true, ask[bool](b, "getSelection().containsNode($('.details pre').firstChild)"))
}

func oddReports(b browser, _ sizing.Report) {
	b.open(snapshotOf(b.T, Scope{}, "{apiVersion: v1, kind: List, items: []}"), 1280)
	b.shows("#headline", "0 VPAs")
	b.open(snapshotOf(b.T, Scope{}, vpa("web", "", recommends(usualTarget))), 1280)
	b.shows("#tiles", "unknown", "requests unknown for 1 container")
	expect(b.T, "a claim on unknown requests", false, strings.Contains(b.text("#tiles"), "nothing is requested"))
	b.open(asked(b.T, snapshotOf(b.T, Scope{}, hostileDump()), Questions{By: "team", ReadyFor: "balanced"}), 1280)
	expect(b.T, "a hostile name", finding.Printable(hostileName), ask[string](b, "$('"+firstRow+"').textContent"))
	expect(b.T, "its images", 0, ask[int](b, "document.images.length"))
	expect(b.T, "its page's title", "VPA recommendations", ask[string](b, "document.title"))
	b.shows("#readiness", "Ready for balanced: 0 of 1 workload", "not ready")
	b.shows("#groups", "team", "(none)")
}

func expect[T comparable](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
