package report

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A browser is a real Chromium with one tab.
// It fails the test if a page throws, or asks for anything but its own file.
type browser struct {
	*testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testtools.Need(t, "chromium")),
		chromedp.UserDataDir(t.TempDir()),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(2*time.Minute),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	var mutex sync.Mutex
	var faults []string
	err := chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, event.ExceptionDetails.Exception.Description)
		case *network.EventRequestWillBeSent:
			if !strings.Contains(event.Request.URL, "/report.html") {
				faults = append(faults, "it asks for "+event.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // stop ends it if it does not close
		stop()
		mutex.Lock()
		defer mutex.Unlock()
		if len(faults) > 0 {
			t.Errorf("the page has faults: %q", faults)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// open shows a snapshot's page as a file, in a window of some width.
func (b browser) open(snapshot *Snapshot, width int64) {
	b.Helper()
	path := filepath.Join(b.TempDir(), "report.html")
	testtools.WriteFile(b.T, path, written(b.T, snapshot, HTML))
	b.do(chromedp.EmulateViewport(width, 940), chromedp.Navigate("file://"+path))
}

// eval evaluates an expression in the page, where $ and $$ find elements.
func eval[T any](b browser, expression string) T {
	b.Helper()
	const helpers = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"
	return result(b, chromedp.Evaluate[T]("(() => {"+helpers+" return "+expression+"})()", chromedp.EvalAwaitPromise))
}

func result[T any](b browser, action chromedp.Action[T]) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// showOn has the page laid out for a medium, such as print.
func (b browser) showOn(medium string) {
	b.Helper()
	params := emulation.SetEmulatedMediaParams{Media: medium}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, params); err != nil {
		b.Fatal(err)
	}
}

func (b browser) text(selector string) string {
	b.Helper()
	return eval[string](b, "$(`"+selector+"`)?.innerText ?? ''")
}

// press uses the keyboard alone.
func (b browser) press(selector string) {
	b.Helper()
	eval[bool](b, "($(`"+selector+"`).focus({preventScroll: true}), true)")
	b.do(chromedp.KeyEvent("\r"))
}

func (b browser) choose(field, value string) {
	b.Helper()
	box := "$('[name=" + field + "]')"
	eval[bool](b, "("+box+".value = '"+value+"', "+box+".dispatchEvent(new Event('input', {bubbles: true})))")
}

// back returns once the page has followed the address.
func (b browser) back() {
	b.Helper()
	const step = `new Promise((done) => {
		addEventListener('popstate', () => setTimeout(() => done(true)), {once: true});
		history.back();
	})`
	eval[bool](b, step)
}
