package applier_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func fleet(size int, annotations ...string) (documents []string) {
	for i := range size {
		documents = append(documents, deployment(fmt.Sprint("w", i), annotations...))
	}
	return documents
}

func config(body string) string {
	return "---\napiVersion: vpagen.dev/v1\nkind: VPAProfiles\n" + body + "\n"
}

func TestGuardsRefuseBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	custom := strings.Replace(web, "vpagen.dev/profile", "example.com/vpa", 1)
	for name, c := range map[string]struct {
		applied   []string
		input     string
		wantGuard applier.Guard
		wantWords string
	}{
		"not rendered": {
			applied:   []string{web, api},
			input:     web + api,
			wantGuard: applier.GuardUnrendered,
			wantWords: "has no VPA, so the input was not rendered",
		},
		"not rendered, custom key": {
			applied:   []string{config("profileAnnotation: example.com/vpa"), custom},
			input:     custom,
			wantGuard: applier.GuardUnrendered,
			wantWords: "was not rendered",
		},
		"not rendered, by rule": {
			applied:   []string{config("rules: [{profile: observe}]"), webOut},
			input:     webOut,
			wantGuard: applier.GuardEmpty,
			wantWords: "--allow-empty",
		},
		"no objects": {
			applied:   []string{web},
			input:     "# nothing\n",
			wantGuard: applier.GuardEmpty,
			wantWords: "the input has no objects",
		},
		"another repository": {
			applied:   []string{web},
			input:     apiOut,
			wantGuard: applier.GuardEmpty,
			wantWords: "would prune all 1 of the inventory",
		},
		"the inventory's name": {
			applied:   []string{web},
			input:     "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}\n---\n" + webOut,
			wantGuard: applier.GuardCollision,
			wantWords: "the inventory has the same name",
		},
		"mass opt-out": {
			applied:   fleet(11, "profile: observe"),
			input:     strings.Join(fleet(11), ""),
			wantGuard: applier.GuardMassPrune,
			wantWords: "would prune 11 of the inventory's 11 VPAs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(c.applied...)
			f.tap.Take()
			_, err := f.try(applier.Options{All: true}, c.input)
			refusal, refused := errors.AsType[*applier.RefusalError](err)
			if !refused || refusal.Guard != c.wantGuard {
				t.Fatalf("want a refusal by %s, got %#v", c.wantGuard, err)
			}
			f.contains(err.Error(), c.wantWords)
			f.expectNoWrites()
		})
	}
}

func TestTwoVPAsForOneWorkloadAreRefused(t *testing.T) {
	f := newFixture(t)
	twin := deployment("web", "profile: observe", "name: twin")
	f.refused(applier.Options{}, f.render(web)+f.render(twin), "the same name or target as web-deployment")
	f.expectNoWrites()
}

func TestGuardsLetPlainChangesPass(t *testing.T) {
	f := newFixture(t)
	hook := strings.Replace(api, "annotations:", "annotations:\n    helm.sh/hook: test", 1)
	f.apply(web, hook)
	f.expectChanges(f.apply(webOut), "pruned web-deployment")
	f.apply(config("rules: [{profile: observe}]"), webOut)
	f.expectChanges(f.apply(deployment("web", "profile: none")), "pruned web-deployment")

	pruned := func(options applier.Options, documents ...string) int {
		return f.applyWith(options, documents...).Count(applier.Pruned)
	}
	f.apply(fleet(22, "profile: observe")...)
	renaming := config("nameTemplate: '{{ .WorkloadName }}'")
	expect(t, "renames", pruned(applier.Options{}, append(fleet(22, "profile: observe"), renaming)...), 22)
	expect(t, "exactly half", pruned(applier.Options{}, append(fleet(11, "profile: observe"), renaming)...), 11)
	expect(t, "with both flags", pruned(applier.Options{AllowEmpty: true, AllowMassPrune: true}, apiOut), 11)
}

func TestNoPruneLeavesThePruneToALaterRun(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	f.expectChanges(f.applyWith(applier.Options{NoPrune: true}, api), "skipped web-deployment")
	f.expectRecord("api-deployment current", "web-deployment unwanted")
	f.expectChanges(f.apply(api), "pruned web-deployment")
}

func TestDiffOnlyReadsAndDryRunStoresNothing(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	versions := func() []string {
		return []string{
			f.inventory().ResourceVersion,
			f.vpa("web-deployment").ResourceVersion,
			f.vpa("api-deployment").ResourceVersion,
		}
	}
	was := versions()
	input := []string{deployment("web", "profile: initial"), deployment("new", "profile: observe")}
	f.tap.Take()
	result, err := f.Diff(t.Context(), f.source(input...), applier.Options{Inventory: "shop"})
	f.must(err)
	f.expectNoWrites()
	want := []string{"configured web-deployment", "created new-deployment", "pruned api-deployment"}
	f.expectChanges(result, want...)

	f.expectChanges(f.applyWith(applier.Options{DryRun: true}, input...), want...)
	expect(t, "versions", versions(), was)
	f.expectVPAs("web-deployment", "api-deployment")
}

func TestAnotherInventorysInputDoesNotEmptyThisOne(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	f.applyWith(applier.Options{Inventory: "other"}, api)
	f.tap.Take()
	f.refused(applier.Options{}, f.render(api), "would prune all 1 of the inventory")
	f.expectNoWrites()
}

// What is read ahead goes by the record, so it must not stand in for a namespace that only the input has.
func TestInputBeyondTheRecordIsPlannedOnAFreshRead(t *testing.T) {
	f := newFixture(t)
	f.apply(web)
	other := f.cluster.Namespace(t)
	f.cluster.Apply(t, other, testcluster.HandWrittenVPA("rival", "api", "Initial"))
	f.refused(applier.Options{}, f.render(web, inNamespace(api, other)), "VPA rival also targets Deployment api")
}

// A failed render lacks the VPAs of the workloads that failed.
func TestAFailedRenderIsRefused(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	objects, err := fn.Parse("input", []byte(web+deployment("api", "profile: nope")))
	f.must(err)
	f.tap.Take()
	rendered := fn.Render(objects, nil, fn.Options{})
	_, err = f.Apply(t.Context(), applier.FromResult(rendered), applier.Options{Inventory: "shop"})
	problem, _ := errors.AsType[fn.Finding](err)
	f.contains(problem.Message, `unknown profile "nope"`)
	f.expectNoWrites()
}

func TestTheLongestConfigNameApplies(t *testing.T) {
	f := newFixture(t)
	named := func(length int) string { return config("metadata: {name: " + strings.Repeat("a", length) + "}") }
	f.expectChanges(f.apply(named(255<<10), web), "created web-deployment")
	_, result := krm.Run([]byte(named(255<<10+1)+web), krm.Options{})
	f.contains(fmt.Sprint(result.Findings), "metadata.name: it is longer than")
}
