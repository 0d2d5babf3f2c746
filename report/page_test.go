package report

import (
	"encoding/json"
	"flag"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var picture = flag.String("picture", "", "save a screenshot of a page of 2,000 rows to this absolute `path`")

// A sight is what the page showed after a step of testdata/drive.html.
type sight struct {
	Rows          int
	First, Tile   string
	Count, Title  string
	Images        int
	RequestOffset float64
}

func chromium(t *testing.T, args ...string) string {
	t.Helper()
	args = append([]string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--window-size=1280,940", "--hide-scrollbars"}, args...)
	if os.Geteuid() == 0 {
		args = append([]string{"--no-sandbox"}, args...) // it does not start as root otherwise
	}
	return testtools.MustRun(t, exec.Command(testtools.Need(t, "chromium"), args...))
}

func TestThePageInABrowser(t *testing.T) {
	large := snapshotOf(t, Scope{}, fleet(2000))
	driver, err := os.ReadFile(filepath.Join("testdata", "drive.html"))
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{
		"/": string(driver), "/large": written(t, large, HTML),
		"/hostile": written(t, snapshotOf(t, Scope{}, hostileDump()), HTML),
		"/empty":   written(t, snapshotOf(t, Scope{}, "{apiVersion: v1, kind: List, items: []}"), HTML),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" && r.URL.Path != "/favicon.ico" {
			t.Errorf("a page asked for %s", r.URL)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, pages[r.URL.Path])
	}))
	defer server.Close()
	if *picture != "" {
		chromium(t, "--screenshot="+*picture, server.URL+"/large")
	}
	dom := chromium(t, "--dump-dom", server.URL)
	var saw map[string]sight
	if match := regexp.MustCompile(`(?s)<pre>(.*)</pre>`).FindStringSubmatch(dom); match == nil || json.Unmarshal([]byte(html.UnescapeString(match[1])), &saw) != nil {
		t.Fatalf("the steps did not finish:\n%s", dom)
	}

	// The page does its own sums and ranking, which have to be the program's.
	report := reportOf(t, large)
	team := report.Namespaces[0]
	inTeam := slices.IndexFunc(report.Containers, func(r sizing.Row) bool { return r.Namespace == team.Name })
	shortest := slices.MaxFunc(report.Containers, func(a, b sizing.Row) int { return int(*a.Memory.Difference - *b.Memory.Difference) })
	millicores := func(n int64) string { return strconv.FormatInt(n, 10) + "m" }
	expect(t, "rows at first", 100, saw["start"].Rows)
	expect(t, "the largest", report.Containers[0].Workload, saw["start"].First)
	expect(t, "spare cpu", millicores(report.Total.CPU.Spare), saw["start"].Tile)
	expect(t, "a request above its target is to the right of it", true, saw["start"].RequestOffset > 10)
	expect(t, "rows after Show more", 200, saw["next"].Rows)
	expect(t, "rows after Show all", 2000, saw["all"].Rows)
	expect(t, "by memory change", shortest.Workload, saw["memory"].First)
	expect(t, "by name", "auth-5", saw["name"].First)
	expect(t, "by name, reversed", "search-1995", saw["reversed"].First)
	expect(t, "two words", "1 of 2,000 containers", saw["text"].Count)
	expect(t, "their row", "cart-1996", saw["text"].First)
	expect(t, "capped", "222 of 2,000 containers", saw["capped"].Count)
	expect(t, "a namespace's largest", report.Containers[inTeam].Workload, saw["namespace"].First)
	expect(t, "its spare cpu", millicores(team.CPU.Spare), saw["namespace"].Tile)
	expect(t, "no VPAs", "0 of 0 containers", saw["empty"].Count)
	expect(t, "a hostile name", finding.Printable(hostileName), saw["hostile"].First)
	expect(t, "its images", 0, saw["hostile"].Images)
	expect(t, "its page's title", "VPA recommendations", saw["hostile"].Title)
}

func expect[T comparable](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
