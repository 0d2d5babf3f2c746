package report

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var picture = flag.String("picture", "", "save a screenshot of a page of 2,000 rows to this absolute `path`")

const firstRow = "#containers .row b"

func (b browser) rows() int { return eval[int](b, "$$('#containers .row').length") }

func (b browser) shows(selector string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if text := b.text(selector); !strings.Contains(text, part) {
			b.Errorf("%q is missing from %s: %.600s", part, selector, text)
		}
	}
}

// showsTotal checks the sums that the page adds up against those of the JSON.
func (b browser) showsTotal(total sizing.Total) {
	b.Helper()
	expect(b.T, "the tile", b.text("#tiles strong"), evidence.Brief("cpu", total.CPU.Spare))
	headline := strings.ReplaceAll(b.text("header"), ",", "")
	for _, part := range []string{
		fmt.Sprint(total.Containers, " containers"),
		fmt.Sprintf("%.2f USD is spare", total.Cost.Spare),
		fmt.Sprintf("cut %.2f USD and add %.2f USD", total.Cost.Reachable, total.Cost.Raised),
	} {
		if !strings.Contains(headline, part) {
			b.Errorf("%q is missing from: %s", part, headline)
		}
	}
}

func TestThePageInABrowser(t *testing.T) {
	large := snapshotOf(t, Scope{}, fleet(2000))
	report := reportOf(t, large)
	b := newBrowser(t)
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
	run("large figures stay whole", largeFiguresStayWhole)
	run("what bears on a row", whatBearsOnARow)
	run("a group keeps what has no row", groupKeepsWhatHasNoRow)
	run("rows come into view", rowsComeIntoView)
	run("the keyboard", theKeyboard)
	run("a team's rules", teamsRules)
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
	expect(b.T, "the largest", b.text(firstRow), report.Containers[0].Workload)
	b.press("#namespaces tbody button")
	expect(b.T, "the focus", eval[string](b, "document.activeElement.innerText"), team.Name)
	b.press("[data-sort=name]")
	first := b.text(firstRow)
	b.do(chromedp.Reload())
	b.showsTotal(team)
	expect(b.T, "the first row after a reload", b.text(firstRow), first)
	expect(b.T, "the box", eval[string](b, "$('[name=namespace]').value"), team.Name)
	b.back()
	b.back()
	b.showsTotal(report.Total)
	expect(b.T, "the box after Back", eval[string](b, "$('[name=namespace]').value"), "")

	b.do(chromedp.SendKeys(chromedp.CSS("[name=text]"), "1996 CART"))
	b.shows("#shown", "1 of 2,000 containers")
	expect(b.T, "the row of two words", b.text(firstRow), "cart-1996")
	b.back()
	b.showsTotal(report.Total)

	eval[string](b, "location.hash = 'sort=constructor'")
	b.do(chromedp.Reload())
	b.showsTotal(report.Total)

	eval[string](b, "location.hash = 'namespace=gone'")
	b.do(chromedp.Reload())
	b.shows("#headline", "no namespace “gone”")
	expect(b.T, "the totals of an unknown namespace", b.text("#tiles")+b.text("#saving"), "")
}

func rowsBehindATile(b browser, report sizing.Report) {
	short := slices.DeleteFunc(slices.Clone(report.Containers), func(r sizing.Row) bool {
		return r.Memory.Total.Short == 0
	})
	shortest := slices.MaxFunc(short, func(x, y sizing.Row) int {
		return cmp.Compare(x.Memory.Total.Short, y.Memory.Total.Short)
	})
	const tile = "[data-key='tile memory.short']"
	before := b.text(tile + " strong")
	b.press(tile)
	expect(b.T, "the first", b.text(firstRow), shortest.Workload)
	expect(b.T, "the tile of those rows", b.text(tile+" strong"), before)
	expect(b.T, "the focus", eval[string](b, "document.activeElement.ariaPressed"), "true")
	b.press("#next")
	expect(b.T, "rows after Show more", b.rows(), 200)
	b.press("#all")
	expect(b.T, "rows after Show all", b.rows(), len(short))
	expect(b.T, "the focus after its button has gone", eval[string](b, "document.activeElement.className"), "toggle")
}

func sorting(b browser, _ sizing.Report) {
	eval[bool](b, "(scrollTo(0, 3000), true)")
	b.press("[data-sort=name]")
	expect(b.T, "by name", b.text(firstRow), "auth-5")
	const isBelowHeadings = `$('.row').getBoundingClientRect().top >=
		$('#containers thead').getBoundingClientRect().bottom - 1`
	expect(b.T, "the first row is in view", eval[bool](b, isBelowHeadings), true)
	expect(b.T, "the heading", eval[string](b, "document.activeElement.closest('th').ariaSort"), "ascending")
	b.press("[data-sort=name]")
	expect(b.T, "reversed", b.text(firstRow), "search-1995")
	expect(b.T, "sorted headings", eval[int](b, "$$('[aria-sort]').length"), 1)
}

func printing(b browser, _ sizing.Report) {
	b.choose("state", "capped")
	eval[bool](b, "(addEventListener('beforeprint', () => { window.printed = $$('#containers .row').length; }), true)")
	result(b, chromedp.PrintToPDF())
	expect(b.T, "printed rows", eval[int](b, "window.printed"), 222)
	b.showOn("print")
	expect(b.T, "the filter is on paper", eval[bool](b, "$('#shown').checkVisibility()"), true)
	b.shows("#shown", "222 of 2,000 containers: Held by a bound")
	b.showOn("screen")
}

func threeWidths(b browser, _ sizing.Report) {
	const (
		pageWidth    = "document.documentElement.scrollWidth"
		isTileInView = "$('#tiles strong').getBoundingClientRect().bottom + scrollY < innerHeight"
		cutCells     = `$$('.row td, .name small, #containers th')
			.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText).slice(0, 3)`
	)
	for _, width := range []int64{390, 800, 1280} {
		b.do(chromedp.EmulateViewport(width, 844))
		b.press(".toggle")
		expect(b.T, fmt.Sprint("the page's width at ", width), eval[int64](b, pageWidth), width)
		expect(b.T, fmt.Sprint("a figure is in view at ", width), eval[bool](b, isTileInView), true)
		cut := eval[[]string](b, cutCells)
		expect(b.T, fmt.Sprint("what is cut off at ", width), strings.Join(cut, ", "), "")
		b.shows(".row", "Off")
	}
}

func largeFiguresStayWhole(b browser, _ sizing.Report) {
	// A word that is broken over two lines has two boxes.
	const brokenWords = `$$('#tiles strong, #totals th, #totals .number, #totals span, .row .number')
		.flatMap((e) => [...e.childNodes].filter((node) => node instanceof Text))
		.flatMap((node) => [...node.data.matchAll(/\S+/g)].filter((word) => {
			const range = new Range();
			range.setStart(node, word.index);
			range.setEnd(node, word.index + word[0].length);
			return range.getClientRects().length > 1;
		})).join(' ')`
	const overflowing = "$$('#totals .card, .row td').filter((e) => e.scrollWidth > e.clientWidth + 1).length"
	web := deployment("web", 400, "{name: app, resources: {requests: {cpu: 16, memory: 128Gi}}}")
	recommendation := vpa("web", modeOff, recommends("target: {cpu: 12, memory: 104631Mi}"))
	snapshot := snapshotOf(b.T, Scope{}, inTeam(web, strings.Repeat("x", 63)), recommendation)
	for _, width := range []int64{390, 800, 1280} {
		b.open(asked(b.T, snapshot, Questions{By: "team"}), width)
		expect(b.T, fmt.Sprint("broken words at ", width), eval[string](b, brokenWords), "")
		expect(b.T, fmt.Sprint("boxes that overflow at ", width), eval[int](b, overflowing), 0)
	}
}

func whatBearsOnARow(b browser, _ sizing.Report) {
	web := deployment("web", 3, "{name: app, resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 8Gi}}}")
	capped := vpa("held", modeOff, recommends("target: {cpu: 90m}, uncappedTarget: {cpu: 4}"))
	b.open(snapshotOf(b.T, Scope{},
		web, vpa("web", "", recommends("target: {cpu: 200m, memory: 4631Mi}")),
		history(8*day), killed("web-1", day), hpa(metricOnCPU),
		deployment("held", 1, "{name: app}"), annotatedVPA(capped, "vpagen.dev/paused: 'true'"),
	), 1280)
	b.shows(".row", "an HPA scales on it", "OOM-killed on 2030-03-19", "pods may differ from the template", "4631Mi")
	b.shows(".row + .row", "not working: paused", "unknown confidence", "VPA wants 4000m")
	b.press(".toggle")
	const block = "resources:\n  requests:\n    cpu: 1\n    memory: 4640Mi\n  limits:\n    memory: 8Gi\n"
	expect(b.T, "the block", eval[string](b, "$('.details pre').textContent"), block)
	b.shows(".usage", "p90", "177m", "request", "1000m")
	b.press(".details button")
	b.shows(".details", "HorizontalPodAutoscaler scaler scales on it")
	expect(b.T, "what is selected", eval[bool](b, "getSelection().containsNode($('.details pre').firstChild)"), true)
}

func groupKeepsWhatHasNoRow(b browser, _ sizing.Report) {
	b.open(asked(b.T, snapshotOf(b.T, Scope{}, teamWithoutRows()), Questions{By: "team", ReadyFor: "balanced"}), 1280)
	b.choose("group", "front")
	b.shows("#shown", "team front")
	b.shows("#headline", "1 VPA, 1 not working")
	b.shows("#readiness", "0 of 2 workloads", "shop/fresh", "shop/unwatched")
	b.choose("profile", "observe")
	b.shows("#readiness", "0 of 1 workload", "shop/fresh")
}

func rowsComeIntoView(b browser, report sizing.Report) {
	const isInView = "$('.row').getBoundingClientRect().top >= 0 && $('.row').getBoundingClientRect().top < innerHeight"
	const scrolling = `$$('.card, .card *').filter((e) => getComputedStyle(e).overflowY !== 'visible' &&
		e.scrollHeight > e.clientHeight + 1).length`
	b.do(chromedp.EmulateViewport(390, 844))
	b.press("[data-key='tile cpu.spare']")
	expect(b.T, "the first row after a tap on a tile", eval[bool](b, isInView), true)
	b.press("#clear")
	eval[bool](b, "(scrollTo(0, 0), true)")
	b.choose("text", "serv")
	expect(b.T, "rows that have only the profile observe", b.rows(), 0)
	b.choose("text", "cart")
	expect(b.T, "the first row after a search", eval[bool](b, isInView), true)
	b.press("#clear")
	expect(b.T, "boxes that scroll", eval[int](b, scrolling), 0)
	b.choose("state", "fault")
	expect(b.T, "what is not working",
		eval[int](b, "$$('#problems tbody tr').filter((e) => e.checkVisibility()).length"),
		len(report.Problems))
}

func theKeyboard(b browser, _ sizing.Report) {
	b.do(chromedp.KeyEvent("\t"), chromedp.KeyEvent("\r"))
	expect(b.T, "the first stop leads to", eval[bool](b, "document.activeElement === $('.toggle')"), true)
	eval[bool](b, "($$('.toggle')[40].focus(), true)")
	const isCovered = `document.activeElement.getBoundingClientRect().top <
		$('#containers thead').getBoundingClientRect().bottom`
	for range 20 {
		b.do(chromedp.KeyEvent("\t", chromedp.KeyModifiers(chromedp.ModifierShift)))
		expect(b.T, "the focus is under the bar", eval[bool](b, isCovered), false)
	}
}

func teamsRules(b browser, _ sizing.Report) {
	var dump []string
	for _, name := range []string{"front", "back"} {
		dump = append(dump,
			inTeam(deployment(name, 2, "{name: app, resources: {requests: {cpu: 1, memory: 1Gi}}}"), name),
			annotatedVPA(vpa(name, modeOff, recommends(usualTarget)), "vpagen.dev/opt-in: rule"),
			strings.ReplaceAll(history(8*day), "web", name))
	}
	b.open(asked(b.T, snapshotOf(b.T, Scope{}, dump...), Questions{By: "team", ReadyFor: "balanced"}), 1280)
	b.shows("#rules", "front", "back")
	b.choose("group", "front")
	b.shows("#rules", "front")
	expect(b.T, "another team's workload", strings.Contains(b.text("#rules"), "back"), false)
}

func oddReports(b browser, _ sizing.Report) {
	b.open(snapshotOf(b.T, Scope{}, "{apiVersion: v1, kind: List, items: []}"), 1280)
	b.shows("#headline", "0 VPAs")
	b.open(snapshotOf(b.T, Scope{}, vpa("web", "", recommends(usualTarget))), 1280)
	b.shows("#tiles", "unknown", "requests unknown for 1 container")
	expect(b.T, "a claim on unknown requests", strings.Contains(b.text("#tiles"), "nothing is requested"), false)
	b.open(asked(b.T, snapshotOf(b.T, Scope{}, hostileDump()), Questions{By: "team", ReadyFor: "balanced"}), 1280)
	expect(b.T, "a hostile name", eval[string](b, "$('"+firstRow+"').textContent"), finding.Printable(hostileName))
	expect(b.T, "its images", eval[int](b, "document.images.length"), 0)
	expect(b.T, "its page's title", eval[string](b, "document.title"), "VPA recommendations")
	b.shows("#readiness", "Ready for balanced: 0 of 1 workload", "not ready")
	b.shows("#groups", "team", "(none)")
}
