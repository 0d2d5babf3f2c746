package kpt_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/vpagen/vpagen/fn/kpt"
	"github.com/vpagen/vpagen/internal/profiles"
)

// The profile is an alias, which the SDK's own getters cannot read.
const input = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web # the storefront
    labels: {sizing: &sizing default}
    annotations:
      vpagen.dev/profile: *sizing
      internal.config.kubernetes.io/path: apps/web.yaml
  spec: {replicas: 1}
results:
- {message: from an earlier step, severity: info}
`

func run(t *testing.T, config *profiles.Config, input string) string {
	t.Helper()
	output, err := sdk.Run(kpt.Processor(config), []byte(input))
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func parse(t *testing.T, text string) *sdk.ResourceList {
	t.Helper()
	list, err := sdk.ParseResourceList([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestASecondRunChangesNothing(t *testing.T) {
	first := run(t, nil, input)
	mustContain(t, first, `updateMode: "Off"`, "path: apps/web-deployment.vpa.yaml", "# the storefront",
		"*sizing", "from an earlier step")
	if diff := cmp.Diff(first, run(t, nil, first)); diff != "" {
		t.Error(diff)
	}
}

func TestAnOptOutRemovesTheVPA(t *testing.T) {
	optedOut := strings.Replace(run(t, nil, input), "&sizing default", "&sizing none", 1)
	if items := parse(t, run(t, nil, optedOut)).Items; len(items) != 1 || items[0].GetKind() != "Deployment" {
		t.Errorf("want only the Deployment, got:\n%s", items)
	}
}

func TestTheFunctionConfigIsRead(t *testing.T) {
	const functionConfig = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {defaultProfile: balanced}}"
	output := run(t, nil, input+"functionConfig: "+functionConfig+"\n")
	mustContain(t, output, `updateMode: "InPlaceOrRecreate"`)
	results := parse(t, output).Results
	if len(results) != 2 {
		t.Fatalf("want the earlier result and one warning, got:\n%s", results)
	}
	want := &sdk.Result{
		Message:     results[1].Message,
		Severity:    sdk.Warning,
		Tags:        map[string]string{"check": "single-replica"},
		ResourceRef: &sdk.ResourceRef{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		File:        &sdk.File{Path: "apps/web.yaml"},
	}
	if diff := cmp.Diff(want, results[1]); diff != "" {
		t.Error(diff)
	}
}

func TestAGivenConfigLeavesTheFunctionConfigToTheEmbedder(t *testing.T) {
	const configText = "{apiVersion: vpagen.dev/v1, kind: VPAProfiles, defaultProfile: initial}"
	config, err := profiles.Parse("embedded", []byte(configText))
	if err != nil {
		t.Fatal(err)
	}
	const functionConfig = "{apiVersion: example.com/v1, kind: Platform, metadata: {name: p}}"
	output := run(t, config, input+"functionConfig: "+functionConfig+"\n")
	mustContain(t, output, `updateMode: "Initial"`, "kind: Platform")
}

func TestOtherItemsStayTheSameObjects(t *testing.T) {
	list := parse(t, input)
	deployment := list.Items[0]
	ok, err := kpt.Processor(nil).Process(list)
	if !ok || err != nil || len(list.Items) != 2 || list.Items[0] != deployment {
		t.Errorf("got %v, %v and:\n%s", ok, err, list.Items)
	}
}

func TestAnErrorFailsAndChangesNoItem(t *testing.T) {
	broken := strings.Replace(run(t, nil, input), "&sizing default", "&sizing balnced", 1)
	output, err := sdk.Run(kpt.Processor(nil), []byte(broken))
	if err == nil {
		t.Fatal("the run succeeded")
	}
	mustContain(t, err.Error(), `did you mean "balanced"?`)
	list := parse(t, string(output))
	diff := cmp.Diff(parse(t, broken).Items.String(), list.Items.String())
	if diff != "" || list.Results.ExitCode() != 1 {
		t.Errorf("results: %s\nitems: %s", list.Results, diff)
	}
}

func TestAnEmptyListPasses(t *testing.T) {
	var list sdk.ResourceList
	if ok, err := kpt.Processor(nil).Process(&list); !ok || err != nil || len(list.Items) != 0 {
		t.Errorf("got %v, %v and:\n%s", ok, err, list.Items)
	}
}
