package fn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/profiles"
)

func render(t *testing.T, configText string, documents ...string) fn.Result {
	t.Helper()
	config, err := profiles.Parse("config", []byte("apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"+configText))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := fn.Parse("in", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return fn.Render(objects, config, fn.Options{})
}

func deployment(name, annotations, container string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, annotations: {%s}}, "+
		"spec: {template: {spec: {containers: [{name: %s}]}}}}", name, annotations, container)
}

func TestLongNames(t *testing.T) {
	nameOf := func(workload, annotations, container string) string {
		return render(t, "", deployment(workload, "vpagen.dev/profile: observe,"+annotations, container)).VPAs()[0].Name
	}
	long, longestContainer := strings.Repeat("a", 240), strings.Repeat("c", 63)
	// A name holds a VPA's history, so this one must never change.
	if got, want := nameOf(long, "", "app"), long[:180]+"-b6d7ff62"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if nameOf(long, "", "app") != nameOf(long, "", longestContainer) {
		t.Error("a container renames the VPA")
	}
	if nameOf(long+"x", "", "app") == nameOf(long+"y", "", "app") {
		t.Error("two long names become one")
	}
	if got := nameOf("web", "vpagen.dev/name: "+long, "app"); got != long {
		t.Errorf("a given name that fits became %s", got)
	}
	if got := nameOf("web", "vpagen.dev/name: "+long, longestContainer); len(got+"-"+longestContainer) != 253 {
		t.Errorf("the checkpoint of %s does not fit", got)
	}
}

func TestATargetInTheInputKeepsItsIndex(t *testing.T) {
	const config = "targets: [{apiVersion: example.com/v1, kind: Redis, name: cache}, " +
		"{apiVersion: example.com/v1, kind: Redis, name: absent}]"
	result := render(t, config,
		"{apiVersion: v1, kind: Service}",
		"{apiVersion: example.com/v1, kind: Redis, metadata: {name: cache}}")
	if d := result.Decisions; len(d) != 2 || d[0].Index != 1 || d[1].Index != -1 {
		t.Errorf("got %+v", d)
	}
}

// The watcher keeps the VPA of a workload whose decision has failed, and acts on the others.
func TestOneErrorLeavesOtherDecisionsStanding(t *testing.T) {
	result := render(t, "",
		deployment("bad", "vpagen.dev/profile: nope", "app"),
		deployment("good", "vpagen.dev/profile: observe", "app"))
	if d := result.Decisions; !result.Failed() || !d[0].Failed || d[0].VPA != nil || d[1].Failed || d[1].VPA == nil {
		t.Errorf("got %+v", d)
	}
}

func TestAMisspeltNamespaceIsNoOptOut(t *testing.T) {
	objects, err := fn.Parse("in", []byte(`
{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {vpagen.dev/profil: observe}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: plain, namespace: shop}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: own, namespace: shop, annotations: {vpagen.dev/profile: observe}}
`))
	if err != nil {
		t.Fatal(err)
	}
	if decisions := fn.Render(objects, nil, fn.Options{}).Decisions; !decisions[0].Failed || decisions[1].VPA == nil {
		t.Errorf("want a failure for the first, and a VPA for the second: %+v", decisions)
	}
}
