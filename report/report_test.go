package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/format"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// ignoreCosts leaves out the fields that have tests of their own.
var ignoreCosts = cmp.Options{
	cmpopts.IgnoreFields(sizing.Comparison{}, "Rightsize", "Total", "Cost"),
	cmpopts.IgnoreFields(sizing.Total{}, "Cost"),
	cmpopts.IgnoreFields(sizing.Sum{}, "Reachable", "Raised"),
	cmpopts.IgnoreUnexported(sizing.Comparison{}),
}

func TestFiguresAreRoundedUpWeightedAndRanked(t *testing.T) {
	got := reportOf(t, snapshotOf(t, Scope{},
		deployment("big-gap", 1, "{name: app, resources: {limits: {cpu: 100m, memory: 1Gi}}}"),
		vpa("big-gap", modeOff, recommends("target: {cpu: 200m, memory: '410771395'}, "+
			"uncappedTarget: {cpu: 900m, memory: 100Mi}")),
		deployment("many", 10, "{name: app, resources: {requests: {cpu: '0.5'}}}"),
		vpa("many", modeOff, recommends("target: {cpu: 400m, memory: 1M}")),
		deployment("injected", 3, "{name: other}"),
		vpa("injected", "", recommends("target: {cpu: 50m}"))))

	var order []string
	for _, row := range got.Containers {
		order = append(order, row.Workload)
	}
	if diff := cmp.Diff([]string{"many", "big-gap", "injected"}, order, ignoreCosts); diff != "" {
		t.Fatal(diff)
	}
	want := &sizing.Comparison{
		Request: new(int64(1024)), Target: 392, LowerBound: 392, UpperBound: 392, UncappedTarget: 100,
		Difference: new(int64(-632)), Capped: evidence.MinAllowed, Confidence: evidence.Unknown,
		Source: evidence.FromVPA,
	}
	if diff := cmp.Diff(want, got.Containers[1].Memory, ignoreCosts); diff != "" {
		t.Error(diff)
	}
	expect(t, "the bound on cpu", got.Containers[1].CPU.Capped, evidence.MaxAllowed)
	expect(t, "the request of an injected container", got.Containers[2].CPU.Request, nil)
	total := sizing.Total{Containers: 3,
		CPU:    sizing.Sum{Requested: 5100, Recommended: 4200, Spare: 1000, Short: 100},
		Memory: sizing.Sum{Requested: 1024, Recommended: 402, Spare: 632, Short: 10}}
	byNamespace, byProfile := total, total
	byNamespace.Name, byProfile.Name = "shop", "observe"
	totals := slices.Concat([]sizing.Total{got.Total}, got.Namespaces, got.Profiles)
	if diff := cmp.Diff([]sizing.Total{total, byNamespace, byProfile}, totals, ignoreCosts); diff != "" {
		t.Error(diff)
	}
}

func TestEachKindGivesItsRequestsAndPods(t *testing.T) {
	const lenderRef = "{apiVersion: apps/v1, kind: Deployment, name: lender}"
	const template = "{spec: {containers: [{name: app, resources: {requests: {cpu: 70m}}}]}}"
	for _, test := range []struct {
		apiVersion, kind, body string
		pods                   int64
	}{
		{"apps/v1", "StatefulSet", "spec: {replicas: 0, template: " + template + "}", 0},
		{"apps/v1", "DaemonSet", "spec: {template: " + template + "}\nstatus: {desiredNumberScheduled: 40}", 40},
		{"batch/v1", "CronJob", "spec: {jobTemplate: {spec: {parallelism: 3, template: " + template + "}}}", 3},
		{"example.com/v1", "Pool", "spec: {worker: {pod: " + template + "}}\nstatus: {replicas: 7}", 7},
		{"argoproj.io/v1alpha1", "Rollout", "spec: {replicas: 4, workloadRef: " + lenderRef + "}", 4},
	} {
		lender := deployment("lender", 0, "{name: app, resources: {requests: {cpu: 70m}}}")
		workload := fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: web, namespace: shop}\n%s\n",
			test.apiVersion, test.kind, test.body)
		itsVPA := strings.Replace(vpa("web", "", recommends("target: {cpu: 50m}")),
			"apps/v1, kind: Deployment", test.apiVersion+", kind: "+test.kind, 1)
		row := reportOf(t, snapshotOf(t, Scope{}, lender, workload, itsVPA)).Containers[0]
		expect(t, test.kind+"'s pods", row.Replicas, &test.pods)
		expect(t, test.kind+"'s request", row.CPU.Request, new(int64(70)))
	}
}

func TestEachVPAThatIsNotWorkingSaysWhy(t *testing.T) {
	web := deployment("web", 1, "{name: app}")
	good := recommends("target: {cpu: 50m}")
	unmanaged := strings.NewReplacer("web-vpa", "by-hand", "'true'", "'false'", "apiVersion: apps/v1, ", "").
		Replace(vpa("web", "", good))
	paused := func(mode string) string {
		return annotatedVPA(vpa("web", "updatePolicy: {updateMode: '"+mode+"'}", good), "vpagen.dev/paused: 'true'")
	}
	for _, test := range []struct {
		dump  string
		scope Scope
		want  string
		rows  int
	}{
		{dump: web + vpa("web", "", good+", conditions: [{type: NoPodsMatched, status: 'False'}]"), rows: 1},
		{dump: web + vpa("web", "", ""), want: "no-recommendation: no recommendation yet"},
		{
			dump: web + vpa("web", "", good+", conditions: [{type: NoPodsMatched, status: 'True'}]"),
			want: "no-pods: no pods match", rows: 1,
		},
		{
			dump: web + vpa("web", "",
				"conditions: [{type: ConfigUnsupported, status: 'True', message: has a parent}]"),
			want: "config-unsupported: .*has a parent$",
		},
		{dump: web + vpa("gone", "", good), want: "target-missing: Deployment gone does not exist"},
		{dump: vpa("web", "", good), want: "target-unread: .*the dump has no Deployment", rows: 1},
		{dump: web + vpa("web", "", good) + unmanaged, want: "duplicate: by-hand has the same target", rows: 1},
		{
			dump: web + vpa("web", "", good) + unmanaged, scope: Scope{Unmanaged: true},
			want: "duplicate: web-vpa has.*\nduplicate: by-hand has", rows: 1,
		},
		{dump: web + vpa("web", "", good) + vpa("web", "", good), rows: 1},
		{dump: web + vpa("web", "", ""), scope: Scope{Namespaces: []string{"other"}}},
		{dump: web + paused("Off"), want: "paused: .*vpactl resume Deployment/web -n shop", rows: 1},
		{dump: web + paused("Recreate"), rows: 1},
	} {
		got := reportOf(t, snapshotOf(t, test.scope, test.dump))
		var problems []string
		for _, p := range got.Problems {
			problems = append(problems, string(p.Reason)+": "+p.Message)
		}
		text := strings.Join(problems, "\n")
		matches := regexp.MustCompile("^"+test.want+".*$").MatchString(text) && (text == "") == (test.want == "")
		if !matches || len(got.Containers) != test.rows {
			t.Errorf("got %q and %d rows, want %q and %d, for:\n%s",
				text, len(got.Containers), test.want, test.rows, test.dump)
		}
	}
}

func TestConfidenceIsReadFromTheRange(t *testing.T) {
	const capped = "resourcePolicy: {containerPolicies: [{containerName: '*', maxAllowed: {cpu: 200m}}]}"
	for _, test := range []struct {
		spec, status string
		want         evidence.Confidence
	}{
		{"", recommends("target: {cpu: 100m}, upperBound: {cpu: 300m}"), evidence.Normal},
		{"", recommends("target: {cpu: 100m}, upperBound: {cpu: 301m}"), evidence.Low},
		{"", recommends("target: {cpu: 100m}, upperBound: {cpu: 100G}"), evidence.Low},
		{"", recommends("target: {cpu: 100m}") + ", conditions: [{type: LowConfidence, status: 'True'}]", evidence.Low},
		{capped, recommends("target: {cpu: 100m}, upperBound: {cpu: 200m}"), evidence.Unknown},
		{capped, recommends("target: {cpu: 100m, memory: 1Gi}, upperBound: {cpu: 200m, memory: 9Gi}"), evidence.Low},
		{capped, recommends("target: {cpu: 100m, memory: 1Gi}, upperBound: {cpu: 200m, memory: 2Gi}"), evidence.Normal},
	} {
		report := reportOf(t, snapshotOf(t, Scope{}, vpa("web", test.spec, test.status)))
		if got := report.Containers[0].CPU.Confidence; got != test.want {
			t.Errorf("got %s, want %s, for %s %s", got, test.want, test.spec, test.status)
		}
	}
}

const hostileName = "=cmd|'/c x'!A0;@team \x1b[2J\u009b\u202e\r\n" +
	"`</script><img src=x onerror=document.title='run'> [a](b)"

// hostileDump has hostileName wherever a name can be.
func hostileDump() string {
	quoted := strconv.Quote(hostileName)
	status := recommends("target: {cpu: 50m}") +
		", conditions: [{type: ConfigUnsupported, status: 'True', message: app}]"
	objects := deployment(hostileName, 1, "{name: app}") + vpa(hostileName, "updatePolicy: {updateMode: app}", status)
	return strings.NewReplacer(
		": app}", ": "+quoted+"}",
		": app,", ": "+quoted+",",
		"shop", quoted,
		"observe", quoted,
	).Replace(objects)
}

func TestNamesStayText(t *testing.T) {
	snapshot := snapshotOf(t, Scope{}, hostileDump())
	for _, as := range []Format{Table, JSON, CSV, Markdown, HTML} {
		text := written(t, snapshot, as)
		i := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) })
		if i >= 0 || strings.Count(text, "onerror") < 5 {
			t.Errorf("%s has a control character at %d, or lacks the names:\n%q", as, i, text)
		}
	}
	if got := reportOf(t, snapshot).Containers[0].Container; got != hostileName {
		t.Errorf("JSON has %q", got)
	}

	records, err := csv.NewReader(strings.NewReader(written(t, snapshot, CSV))).ReadAll()
	if err != nil || len(records) != 2 {
		t.Fatalf("%q, %v", records, err)
	}
	for _, field := range records[1] {
		if strings.Contains(field, "cmd") && (field[0] != '\'' || strings.Contains(field, ";")) {
			t.Errorf("a spreadsheet would run %q", field)
		}
	}

	columns := 0
	for line := range strings.Lines(written(t, snapshot, Markdown)) {
		if !strings.HasPrefix(line, "|") {
			columns = 0
		} else if columns == 0 {
			columns = strings.Count(line, "|")
		}
		outside := regexp.MustCompile("`[^`]+`").ReplaceAllString(line, "")
		if strings.ContainsAny(outside, "<@[`") || strings.Count(line, "|") != columns {
			t.Errorf("a name breaks out of its code span or its cell: %s", line)
		}
	}
}

func TestTheTableFitsItsTerminal(t *testing.T) {
	report := sizing.Build(snapshotOf(t, Scope{}, fleet(100)).states, sizing.Options{Config: profiles.Builtin()})
	for width, hasRange := range map[int]bool{64: false, 80: true, 100: true} {
		var out strings.Builder
		if err := format.Table(&out, report, format.Screen{Width: width}); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if utf8.RuneCountInString(line) > width {
				t.Fatalf("wider than %d: %s", width, line)
			}
		}
		isCut := strings.Contains(out.String(), "…")
		if strings.Contains(out.String(), "RANGE") != hasRange || isCut != (width < 100) {
			t.Errorf("at %d columns:\n%.500s", width, &out)
		}
	}
}

func TestANewVPAsRangeStaysShort(t *testing.T) {
	snapshot := snapshotOf(t, Scope{}, vpa("web", "", recommends("target: {cpu: 25m}, upperBound: {cpu: 100G}")))
	for as, want := range map[Format]string{Table: " 25m-∞ ", CSV: ",25,100000000000000,"} {
		if text := written(t, snapshot, as); !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	text := written(t, snapshotOf(t, Scope{}, fleet(1000)), Markdown)
	var left int
	if match := regexp.MustCompile(`(\d+) more are left out`).FindStringSubmatch(text); match != nil {
		left, _ = strconv.Atoi(match[1])
	}
	if shown := strings.Count(text, "`app`"); len(text) > 65536 || shown+left != 1000 {
		t.Errorf("%d bytes, %d rows shown and %d left out", len(text), shown, left)
	}
}

func BenchmarkReport(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		dump := fleet(size)
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := snapshotOf(b, Scope{}, dump).Write(io.Discard, Table); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
