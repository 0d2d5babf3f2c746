package profiles_test

import (
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/profiles"
)

const head = "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"

func withProfile(body string) string { return "profiles:\n  web: {" + body + "}" }

func withPolicy(body string) string {
	return withProfile("resourcePolicy: {containerPolicies: [{containerName: app, " + body + "}]}")
}

// goodConfigs pass Parse and the schema.
var goodConfigs = []string{
	"",
	"metadata: {name: vpa, annotations: {config.kubernetes.io/local-config: 'true'}}",
	"defaultProfile: initial\nprofileAnnotation: example.com/vpa\nonHPAConflict: ignore\n" +
		"copyLabels: [team]\nnameTemplate: '{{ trim .WorkloadName }}'",
	"vpaVersion: 1.10", "vpaVersion: v1.4.2\nfeatureGates: [InPlaceOrRecreate]\n" + withProfile("extends: balanced"),
	"vpaVersion: '1.0'\n" + withProfile("extends: observe"), "vpaVersion: '1.5'\n" + withProfile("extends: balanced"),
	"checks: {single-replica: off, limit-range: false, pod-resources: Error}",
	"rules: [{profile: none, match: {namespaces: ['kube-*'], kinds: ['*Set'], names: [a], labels: '!canary'}}, " +
		"{profile: default}]",
	"kinds: [{group: apps.kruise.io, kind: CloneSet, podTemplate: .spec.template}]\n" +
		"rules: [{profile: observe, match: {kinds: [CloneSet]}}]",
	"targets: [{apiVersion: apps/v1, kind: StatefulSet, name: redis, namespace: shop, profile: observe}]",
	withProfile("updatePolicy: {updateMode: inplaceorrecreate, minReplicas: 1}, recommenders: [{name: frugal}]"),
	withProfile("updatePolicy: {updateMode: false}"), withProfile("extends: memory, resourcePolicy: null"),
	withProfile("updatePolicy: {evictionRequirements: " +
		"[{resources: [cpu], changeRequirement: TargetHigherThanRequests}]}"),
	withPolicy("minAllowed: {cpu: 0.5, memory: 50%}, maxAllowed: {cpu: 2, memory: 1Gi}, " +
		"controlledResources: [cpu], mode: Auto"),
	"featureGates: [PerVPAConfig]\n" + withPolicy("oomBumpUpRatio: 1.5, oomMinBumpUp: 100Mi"),
	"featureGates: [CPUStartupBoost]\nprofiles:\n" +
		"  a: {startupBoost: {cpu: {type: Factor, factor: 2}}}\n" +
		"  b: {extends: a, startupBoost: {cpu: {type: Quantity, quantity: 1}}}",
}

type badConfig struct{ text, want string }

// misshapenConfigs fail Parse and the schema.
var misshapenConfigs = []badConfig{
	{"profile: {}", `in:3: error: profile: unknown key "profile"; did you mean "profiles"?`},
	{"spec: {}", "move what is under it one level up"},
	{"onHPAConflict: warn", "use one of narrow, error, ignore"},
	{"featureGates: [InPlaec]", `did you mean "InPlace"?`},
	{"copyLabels: team", "copyLabels: this must be a list"},
	{"checks: {Single-Replica: off}", `did you mean "single-replica"?`},
	{"checks: {single-replica: fatal}", "use one of error, warning, off"},
	{"rules: [{match: {}}]", "rules[0]: profile is missing"},
	{"rules: [{profile: observe, match: {labels: {tier: web}}}]", "labels: this must be a single value"},
	{"rules: [null]", "rules[0]: this entry is empty"},
	{"targets: [{kind: Deployment, name: web}]", "apiVersion is missing"},
	{withProfile("targetRef: {name: web}"), "in:4: error: profiles.web.targetRef: unknown key"},
	{withProfile("containerPolicies: []"), "put it under resourcePolicy"},
	{withProfile("updatePolicy: {updateMode: Always}"), `unknown value "Always"`},
	{withProfile("updatePolicy: {minReplicas: 1.5}"), "is not a whole number"},
	{withProfile("resourcePolicy: {containerPolicies: [{mode: Off}]}"), "containerName is missing"},
	{withPolicy("maxAllowed: {memory: 1GB}"), `did you mean "1Gi"?`},
	{withPolicy("minAllowed: {cpu: 50%, CPU: 1}"), `unknown key "CPU"`},
	{withPolicy("controlledResources: [storage]"), "use one of cpu, memory"},
}

// unsoundConfigs fail only Parse: a schema cannot see what is wrong with them.
var unsoundConfigs = []badConfig{
	{"rules: []\nrules: []", `in:4: error: key "rules" is repeated from line 3`},
	{"---\nrules: []", "in:4: error: a second document starts here"},
	{"defaultProfile: balnced", `did you mean "balanced"?`},
	{"vpaVersion: latest", "is not a VPA release"},
	{"profileAnnotation: a b", "is not a valid key"},
	{"copyLabels: [autovpa.containeroo.ch/managed]", "decide who may delete a VPA"},
	{"nameTemplate: '{{ .Workload }}'", `unknown field "Workload"`},
	{"nameTemplate: '{{ tolower .Kind }}'", `did you mean "toLower"?`},
	{"nameTemplate: '{{ .Kind '", "unclosed action"},
	{`nameTemplate: '{{ define "a" }}{{ template "a" }}{{ end }}a'`, "not available in a name"},
	{`nameTemplate: '{{ printf "%999999d" 1 }}'`, "grows past 2048 bytes"},
	{"rules: [{profile: web}]", `rules[0].profile: unknown profile "web"`},
	{"rules: [{profile: observe, match: {kinds: [deployment]}}]", `did you mean "Deployment"?`},
	{"rules: [{profile: observe, match: {names: []}}]", "an empty list matches nothing"},
	{"rules: [{profile: observe, match: {names: ['[a']}}]", "is not a pattern"},
	{"rules: [{profile: observe, match: {labels: 'tier in web'}}]", "rules[0].match.labels"},
	{"kinds: [{group: apps, kind: Deployment}]", "is built in"},
	{"kinds: [{group: apps.kruise.io/v1, kind: CloneSet}]", "with no version"},
	{"targets: [{apiVersion: apps, kind: Deployment, name: a}]", "is not an apiVersion"},
	{"targets: [{apiVersion: apps/v1, kind: Statefulset, name: a}]", `did you mean "StatefulSet"?`},
	{"targets: [&a {apiVersion: apps/v1, kind: Deployment, name: a}, *a]", "is listed twice"},
	{"profiles: {none: {}}", "none means opted out"},
	{"profiles: {a b: {}}", "becomes a label's value"},
	{"profiles: {a: {extends: b}, b: {extends: a}}", "a cycle: a → b → a"},
	{withProfile("extends: balnced"), `in:4: error: profiles.web.extends: unknown profile "balnced"`},
	{
		withProfile("resourcePolicy: {containerPolicies: [{containerName: a}, {containerName: a}]}"),
		"a second policy for this container",
	},
	{withProfile("recommenders: [{}]"), "name is missing"},
	{withPolicy("minAllowed: {memory: 128m}"), `did you mean "128Mi"?`},
	{withPolicy("minAllowed: {cpu: 200%}, maxAllowed: {cpu: 100%}"), "200% is above maxAllowed 100%"},
	{withPolicy("mode: Off, controlledValues: RequestsAndLimits"), "VPA refuses RequestsAndLimits in mode Off"},
	{"vpaVersion: '1.3'\n" + withProfile("extends: balanced"), "needs VPA 1.4"},
	{"vpaVersion: '1.4'\n" + withProfile("extends: balanced"), "needs VPA's feature gate InPlaceOrRecreate"},
	{
		"vpaVersion: '1.6'\nfeatureGates: [InPlace]\n" + withProfile("updatePolicy: {updateMode: InPlace}"),
		"needs VPA 1.7",
	},
	{"vpaVersion: '1.6'\nfeatureGates: [CPUStartupBoost]\n" + withProfile("startupBoost: {}"), "needs VPA 1.7"},
	{"vpaVersion: '1.5'\nfeatureGates: [PerVPAConfig]\n" + withPolicy("oomBumpUpRatio: 2"), "needs VPA 1.6"},
	{
		"vpaVersion: '1.0'\n" + withProfile("updatePolicy: {evictionRequirements: [{resources: [cpu]}]}"),
		"needs VPA 1.1",
	},
}

func TestGoodConfigs(t *testing.T) {
	for _, text := range goodConfigs {
		if _, err := profiles.Parse("in", []byte(head+text)); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for _, c := range append(misshapenConfigs, unsoundConfigs...) {
		if _, err := profiles.Parse("in", []byte(head+c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestOtherFiles(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\ndata:\n"
	for _, c := range []badConfig{
		{"# nothing\n", "in: error: the config is empty"},
		{"apiVersion: apps/v1\nkind: Deployment", "is not a vpagen config"},
		{configMap + "  config.yaml: |\n    profiles: {}\n    rule: []", "in:6: error: rule: unknown key"},
		{configMap + "  config.yaml: ''", "config.yaml holds no config"},
		{configMap + "  featureGates: InPlace, Nope", `in:4: error: featureGates[1]: unknown value "Nope"`},
	} {
		if _, err := profiles.Parse("in", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestNameTemplateFunctions(t *testing.T) {
	for template, want := range map[string]string{
		`{{ dnsLabel "-My_App.v2 é." }}`:                  "my-app.v2",
		`{{ truncate .WorkloadName 2 }}{{ trim " x " }}`:  "wex",
		`{{ truncate .WorkloadName 99 }}`:                 "web",
		`{{ replace .Namespace "o" "i" }}-{{ .Profile }}`: "ship-observe",
		`{{ .Kind | toLower }}`:                           "job",
	} {
		config, err := profiles.Parse("in", []byte(head+"nameTemplate: '"+template+"'"))
		if err != nil {
			t.Fatal(err)
		}
		profile, _ := config.Profile("default")
		got, err := profile.VPAName(profiles.Workload{Kind: "Job", Namespace: "shop", Name: "web"})
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", template, got, err, want)
		}
	}
}
