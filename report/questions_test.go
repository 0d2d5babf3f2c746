package report

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/readiness"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

func asked(t testing.TB, snapshot *Snapshot, questions Questions) *Snapshot {
	t.Helper()
	snapshot, err := snapshot.Ask(questions)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func configOf(t *testing.T, body string) *profiles.Config {
	t.Helper()
	config, err := profiles.Parse("vpagen.yaml", []byte("apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"+body))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func configured(t *testing.T, snapshot *Snapshot, body string) *Snapshot {
	t.Helper()
	snapshot, err := snapshot.WithConfig(configOf(t, body))
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// inTeam adds the label team to a workload.
func inTeam(workload, team string) string {
	return strings.Replace(workload, "metadata: {", "metadata: {labels: {team: "+team+"}, ", 1)
}

// metricOnCPU is that of an HPA which scales on cpu.
const metricOnCPU = "{resource: {name: cpu, target: {averageUtilization: 70}}}"

func TestCostAndWhatIsReachable(t *testing.T) {
	web := deployment("web", 2, "{name: app, resources: {requests: {cpu: 1, memory: 2Gi}}}")
	recommendation := recommends("target: {cpu: 500m, memory: 1Gi}")
	snapshot := snapshotOf(t, Scope{}, web, vpa("web", modeOff, recommendation), hpa(metricOnCPU), history(8*day))
	expect(t, "by default an estimate", reportOf(t, snapshot).Prices.Estimated, true)
	// The HPA keeps the cpu, and maxCut half of the spare memory.
	snapshot = configured(t, snapshot, "prices: {cpu: 1, memory: 0.1, currency: EUR}\n"+
		"rightsize: {memory: {maxCut: 25%}}")
	report := reportOf(t, snapshot)
	expect(t, "the cost", report.Total.Cost, sizing.Cost{Requested: 1460 + 292, Spare: 730 + 146, Reachable: 73})
	expect(t, "a namespace's", report.Namespaces[0].Cost, report.Total.Cost)
	for as, want := range map[Format]string{
		Table: "Spare: 1000m of cpu and 2Gi of memory, 876.00 EUR a month.\n" +
			"Of that, rightsize can reach at most 0m of cpu and 1024Mi of memory, 73.00 EUR",
		Markdown: "| `shop` | 1000m | 0m | 2Gi | 0Mi | 876.00 | 73.00 |",
		CSV:      ",hpa,,0,1460,730,0,0,EUR,false,dump,",
	} {
		if text := written(t, snapshot, as); !strings.Contains(text, want) || strings.Contains(text, "an estimate") {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestGroupsGoByTheWorkloadsLabelOrItsNamespaces(t *testing.T) {
	dump := inTeam(deployment("web", 1, "{name: app}"), "front") + vpa("web", modeOff, recommends(usualTarget)) +
		deployment("api", 1, "{name: app}") + vpa("api", modeOff, recommends("target: {cpu: 9}"))
	const namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: retail}}}\n"
	byTeam := Questions{By: "team"}
	report := reportOf(t, asked(t, snapshotOf(t, Scope{Namespaces: []string{"shop"}}, dump, namespace), byTeam))
	expect(t, "the groups", report.Groups[0].Name+" "+report.Groups[1].Name, "retail front")
	expect(t, "the warnings", len(report.Warnings), 0)
	text := written(t, asked(t, snapshotOf(t, Scope{}, dump), byTeam), Table)
	if !strings.Contains(text, "add ns to the dump") {
		t.Errorf("nothing says that the Namespaces are missing:\n%s", text)
	}
}

// teamWithoutRows returns two workloads of the team front: one has no recommendation yet, and one no VPA.
func teamWithoutRows() string {
	return inTeam(deployment("fresh", 2, "{name: app}"), "front") + vpa("fresh", modeOff, "") +
		inTeam(deployment("unwatched", 2, "{name: app}"), "front")
}

func TestEachRecordOfCSVHasItsGroup(t *testing.T) {
	web := inTeam(deployment("web", 2, "{name: app}"), "front") + vpa("web", modeOff, recommends(usualTarget))
	snapshot := asked(t, snapshotOf(t, Scope{}, web, teamWithoutRows()), Questions{By: "team", ReadyFor: "balanced"})
	expect(t, "records of the team", strings.Count(written(t, snapshot, CSV), ",front,"), 4)
}

// A readyCase is the Deployment web, and its verdict for a profile.
type readyCase struct {
	name, profile string
	replicas      int
	// resources and figures have defaults that are ready.
	resources, figures, more, config string
	// reason is empty for one that is ready.
	reason, effect string
}

func TestReadiness(t *testing.T) {
	const budget = "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b, namespace: shop}, " +
		"spec: {maxUnavailable: 0, selector: {}}}\n"
	handWritten := strings.NewReplacer("web-vpa", "mine", "vpagen.dev/managed", "a").Replace(vpa("web", "", ""))
	week := history(8 * day)
	for _, c := range []readyCase{
		{
			name: "in place", more: week,
			effect: "3 pods would be resized in place, or else evicted: " +
				"app cpu 1000m → 200m, app memory 1024Mi → 392Mi",
		},
		{
			name: "within the profile's bounds", profile: "bounded", effect: "app cpu 1000m → 500m",
			config: "profiles: {bounded: {extends: balanced, " +
				"resourcePolicy: {containerPolicies: [{containerName: '*', minAllowed: {cpu: 50%}}]}}}",
		},
		{name: "only new pods", profile: "initial", more: week, effect: "nothing; new pods get app cpu 1000m → 200m"},
		{
			name: "by eviction", profile: "hard", effect: "3 pods would be evicted",
			config: "profiles: {hard: {updatePolicy: {updateMode: Recreate}}}",
		},
		{name: "near enough", resources: "requests: {cpu: 205m, memory: 392Mi}", effect: "nothing; new pods get"},
		{name: "within the range", resources: "requests: {cpu: 300m, memory: 392Mi}", effect: "if over 12 hours old"},
		{
			name: "the fitted VPA", profile: "initial", resources: "limits: {cpu: 1, memory: 256Mi}",
			effect: "nothing; new pods get app memory 256Mi → 392Mi (its limit 256Mi → 392Mi)",
		},
		{
			name: "a limit that falls", profile: "own",
			config:    "profiles: {own: {updatePolicy: {updateMode: Initial}}}",
			resources: large + ", limits: {cpu: 2}", reason: "[limit-falls]",
			effect: "app cpu 1000m → 200m (its limit 2000m → 400m)",
		},
		{name: "a check", replicas: 1, reason: "[single-replica]", effect: "fewer pods than minReplicas"},
		{name: "a budget", more: budget, reason: "[eviction-blocked]"},
		{name: "a hand-written VPA", more: handWritten, reason: "[duplicate-vpa]"},
		{name: "short history", more: history(3 * time.Hour), reason: "has 3 hours of history, and needs 7 days"},
		{name: "the policy's history", more: week, config: "rightsize: {minHistory: 10d}", reason: "needs 10 days"},
		{name: "a wide range", figures: ranged("20m/240Mi", "200m/392Mi", "9/400Mi"), reason: "no checkpoint in view"},
		{name: "no samples", figures: ranged("25m/250Mi", "25m/250Mi", "25m/250Mi"), reason: "no samples"},
		{name: "an OOM kill", more: week + killed("web-1", day), reason: "OOM-killed"},
		{name: "an unwatched resource", figures: "target: {cpu: 200m}", reason: "no recommendation for memory"},
		{
			name: "the floor", more: week, resources: "requests: {cpu: 200m, memory: 12Mi}", profile: "initial",
			figures: ranged("150m/250Mi", "200m/250Mi", "300m/250Mi"), reason: "raised from 12Mi to VPA's floor",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			figures := cmp.Or(c.figures, ranged("150m/300Mi", "200m/392Mi", "400m/700Mi"))
			web := deployment("web", cmp.Or(c.replicas, 3), "{name: app, resources: {"+cmp.Or(c.resources, large)+"}}")
			snapshot := snapshotOf(t, Scope{}, web, vpa("web", modeOff, recommends(figures)), c.more)
			snapshot = configured(t, snapshot, c.config)
			v := reportOf(t, asked(t, snapshot, Questions{ReadyFor: cmp.Or(c.profile, "balanced")})).Verdicts[0]
			expect(t, "ready", v.Ready, c.reason == "")
			expect(t, "it has a promotion", v.Promotion != "", v.Ready)
			if v.Effect != "" {
				expect(t, "judged by the range", v.ByRange, !strings.Contains(c.more, "Checkpoint"))
			}
			if !strings.Contains(strings.Join(v.Reasons, "\n"), c.reason) || !strings.Contains(v.Effect, c.effect) {
				t.Errorf("got %+v, want the reason %q and the effect %q", v, c.reason, c.effect)
			}
		})
	}
}

func TestAJobOfOnePodIsNotEvicted(t *testing.T) {
	asJob := strings.NewReplacer("apps/v1", "batch/v1", "Deployment", "Job").Replace
	job := deployment("web", 1, "{name: app, resources: {"+large+"}}") + vpa("web", modeOff, recommends(usualTarget))
	v := reportOf(t, asked(t, snapshotOf(t, Scope{}, asJob(job)), Questions{ReadyFor: "balanced"})).Verdicts[0]
	if !strings.HasPrefix(v.Effect, "nothing") {
		t.Errorf("got %+v", v)
	}
}

func TestThePrintedRulesPromoteTheReadyAlone(t *testing.T) {
	ruled := func(name, figures string) string {
		return annotatedVPA(vpa(name, modeOff, recommends(figures)), "vpagen.dev/opt-in: rule")
	}
	workload := func(name string) string { return deployment(name, 2, "{name: app, resources: {"+large+"}}") }
	workloads := workload("web") + workload("api") + workload("young") + workload("unwatched")
	const wideRange = "target: {cpu: 200m, memory: 392Mi}, upperBound: {cpu: 9}"
	young := ruled("young", wideRange)
	// api is ready in one cluster only.
	snapshot, err := Join(map[string]*Snapshot{
		"eu": snapshotOf(t, Scope{}, workloads, ruled("web", usualTarget), ruled("api", usualTarget), young),
		"us": snapshotOf(t, Scope{}, workloads, ruled("web", usualTarget), ruled("api", wideRange), young),
	})
	objects, parseErr := fn.Parse("apps.yaml", []byte(workloads))
	if err := cmp.Or(err, parseErr); err != nil {
		t.Fatal(err)
	}
	snapshot = asked(t, snapshot, Questions{ReadyFor: "balanced"})
	result := reportOf(t, snapshot).Readiness
	isJudged := slices.ContainsFunc(result.Verdicts, func(v readiness.Verdict) bool {
		return v.Workload == "unwatched" && v.Cluster == "us" && strings.Contains(v.Reasons[0], "no VPA in view")
	})
	expect(t, "those with no VPA are judged too", isJudged, true)

	var profilesOf []string
	config := configOf(t, "rules:\n"+result.Rules+"- profile: observe\n")
	for _, d := range fn.Render(objects, config, fn.Options{}).Decisions {
		profilesOf = append(profilesOf, d.Profile)
	}
	expect(t, "the profiles", strings.Join(profilesOf, " "), "balanced observe observe observe")
	for as, want := range map[Format]string{
		Table:    "Ready for balanced: 3 of 8 workloads.",
		Markdown: "```yaml\n- match:",
		HTML:     "it is not ready in us, so promote it in this cluster alone, or wait",
		CSV:      "shop,,Deployment,unwatched,",
	} {
		text := written(t, snapshot, as)
		if !strings.Contains(text, want) || !strings.Contains(text, "judged by the range") {
			t.Errorf("%q, or the word on unknown history, is missing from:\n%s", want, text)
		}
	}
}

func TestALimitIsJudgedUnderTheProfileAskedFor(t *testing.T) {
	web := deployment("web", 3, "{name: app, resources: {requests: {cpu: 1, memory: 128Mi}, limits: {memory: 256Mi}}}")
	const (
		requestsOnly = "resourcePolicy: {containerPolicies: [{containerName: '*', controlledValues: RequestsOnly}]}"
		config       = "profiles: {both: {extends: balanced, " +
			"resourcePolicy: {containerPolicies: [{containerName: '*', controlledValues: RequestsAndLimits, " +
			"minAllowed: {memory: 100%}}]}}}"
		capped = "the memory limit 256Mi of container app would cap its request below the target 392Mi"
	)
	for _, spec := range []string{modeOff, requestsOnly} {
		snapshot := configured(t, snapshotOf(t, Scope{}, web, vpa("web", spec, recommends(usualTarget))), config)
		for profile, want := range map[string]string{"balanced": capped, "both": "", "observe": ""} {
			v := reportOf(t, asked(t, snapshot, Questions{ReadyFor: profile})).Verdicts[0]
			got, _, _ := strings.Cut(strings.Join(v.Reasons, "\n"), ";")
			expect(t, "from "+spec+" to "+profile, got, want)
		}
	}
}

func TestAReportSaysWhatItDidWithout(t *testing.T) {
	web := deployment("web", 3, "{name: app, resources: {"+large+"}}") + vpa("web", modeOff, recommends(usualTarget))
	eu := snapshotOf(t, Scope{}, web)
	eu.readings[0].ScalersUnread = errors.New("forbidden")
	us := snapshotOf(t, Scope{}, vpa("api", modeOff, recommends(usualTarget)))
	snapshot, err := Join(map[string]*Snapshot{"eu": eu, "us": us})
	if err != nil {
		t.Fatal(err)
	}
	snapshot = asked(t, snapshot, Questions{By: "team", ReadyFor: "balanced"})
	for _, as := range []Format{Table, Markdown} {
		text := written(t, snapshot, as)
		for _, want := range []string{
			"The HPAs of eu are unknown, so what is reachable may be less: forbidden.",
			"an HPA may scale it",
			"0 of 2 workloads",
			"Namespaces of eu are unknown",
			"Namespaces of us are unknown",
			"These leave out 1 container whose requests are unknown.",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is missing from:\n%s", want, text)
			}
		}
	}
}

func TestAVerdictGivesNoFalseLead(t *testing.T) {
	web := deployment("web", 3, "{name: app, resources: {"+large+"}}")
	verdictOn := func(profile, workload, target string) readiness.Verdict {
		snapshot := snapshotOf(t, Scope{}, workload, vpa(target, modeOff, recommends(usualTarget)))
		return reportOf(t, asked(t, snapshot, Questions{ReadyFor: profile})).Verdicts[0]
	}
	held := strings.Replace(web, "metadata: {", "metadata: {annotations: {vpagen.dev/update-mode: 'Off'}, ", 1)
	expect(t, "one that overrides the mode", verdictOn("balanced", held, "web").Effect,
		"nothing, as its annotation vpagen.dev/update-mode holds it at Off")
	expect(t, "one that is gone", strings.Join(verdictOn("balanced", web, "api").Reasons, "\n"),
		"its VPA is not working: Deployment api does not exist; deploy it, or remove the VPA")
	expect(t, "one that has the default already", verdictOn("default", web, "web").Promotion, "")

	_, err := snapshotOf(t, Scope{}, web).Ask(Questions{ReadyFor: "none"})
	if err == nil || !strings.Contains(err.Error(), "opts a workload out") {
		t.Errorf("the profile none gives %v", err)
	}
}

func TestAnOperatorsWorkloadIsJudgedUnderTheProfileAskedFor(t *testing.T) {
	const owned = "metadata: {annotations: {vpagen.dev/profile: observe}, " +
		"ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: main, controller: true}], "
	web := strings.Replace(deployment("web", 1, "{name: app, resources: {"+large+"}}"), "metadata: {", owned, 1)
	snapshot := snapshotOf(t, Scope{}, web, vpa("web", modeOff, recommends(usualTarget)))
	v := reportOf(t, asked(t, snapshot, Questions{ReadyFor: "balanced"})).Verdicts[0]
	if v.Ready || !strings.Contains(v.Reasons[0], "[single-replica]") {
		t.Errorf("got %+v, want the finding that balanced has on one replica", v)
	}
}
