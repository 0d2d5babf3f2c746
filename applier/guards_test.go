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
		applied      []string
		input, words string
		guard        applier.Guard
	}{
		"not rendered":             {[]string{web, api}, web + api, "has no VPA, so the input was not rendered", applier.GuardUnrendered},
		"not rendered, custom key": {[]string{config("profileAnnotation: example.com/vpa"), custom}, custom, "was not rendered", applier.GuardUnrendered},
		"not rendered, by rule":    {[]string{config("rules: [{profile: observe}]"), webOut}, webOut, "--allow-empty", applier.GuardEmpty},
		"no objects":               {[]string{web}, "# nothing\n", "the input has no objects", applier.GuardEmpty},
		"another repository":       {[]string{web}, apiOut, "would prune all 1 of the inventory", applier.GuardEmpty},
		"the inventory's name":     {[]string{web}, "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}\n---\n" + webOut, "the inventory has the same name", applier.GuardCollision},
		"mass opt-out":             {fleet(11, "profile: observe"), strings.Join(fleet(11), ""), "would prune 11 of the inventory's 11 VPAs", applier.GuardMassPrune},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.apply(c.applied...)
			s.tap.Take()
			_, err := s.try(applier.Options{All: true}, c.input)
			refusal, refused := errors.AsType[*applier.RefusalError](err)
			if !refused || refusal.Guard != c.guard {
				t.Fatalf("want a refusal by %s, got %#v", c.guard, err)
			}
			s.contains(err.Error(), c.words)
			s.wroteNothing()
		})
	}
}

func TestTwoVPAsForOneWorkloadAreRefused(t *testing.T) {
	s := newSite(t)
	s.refused(applier.Options{}, s.render(web)+s.render(deployment("web", "profile: observe", "name: twin")), "the same name or target as web-deployment")
	s.wroteNothing()
}

func TestGuardsLetPlainChangesPass(t *testing.T) {
	s := newSite(t)
	hook := strings.Replace(api, "annotations:", "annotations:\n    helm.sh/hook: test", 1)
	s.apply(web, hook)
	s.did(s.apply(webOut), "pruned web-deployment")
	s.apply(config("rules: [{profile: observe}]"), webOut)
	s.did(s.apply(deployment("web", "profile: none")), "pruned web-deployment")

	pruned := func(options applier.Options, documents ...string) int {
		return s.applyWith(options, documents...).Count(applier.Pruned)
	}
	s.apply(fleet(22, "profile: observe")...)
	expect(t, "renames", pruned(applier.Options{}, append(fleet(22, "profile: observe"), config("nameTemplate: '{{ .WorkloadName }}'"))...), 22)
	expect(t, "exactly half", pruned(applier.Options{}, append(fleet(11, "profile: observe"), config("nameTemplate: '{{ .WorkloadName }}'"))...), 11)
	expect(t, "with both flags", pruned(applier.Options{AllowEmpty: true, AllowMassPrune: true}, apiOut), 11)
}

func TestNoPruneLeavesThePruneToALaterRun(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	s.did(s.applyWith(applier.Options{NoPrune: true}, api), "skipped web-deployment")
	s.records("api-deployment current", "web-deployment unwanted")
	s.did(s.apply(api), "pruned web-deployment")
}

func TestDiffOnlyReadsAndDryRunStoresNothing(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	versions := func() []string {
		return []string{s.inventory().ResourceVersion, s.vpa("web-deployment").ResourceVersion, s.vpa("api-deployment").ResourceVersion}
	}
	was, input := versions(), []string{deployment("web", "profile: initial"), deployment("new", "profile: observe")}
	s.tap.Take()
	result, err := s.Diff(t.Context(), applier.FromBytes("input", []byte(s.render(input...))), applier.Options{Inventory: "shop"})
	s.must(err)
	s.wroteNothing()
	want := []string{"configured web-deployment", "created new-deployment", "pruned api-deployment"}
	s.did(result, want...)

	s.did(s.applyWith(applier.Options{DryRun: true}, input...), want...)
	expect(t, "versions", versions(), was)
	s.has("web-deployment", "api-deployment")
}

func TestAnotherInventorysInputDoesNotEmptyThisOne(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	s.applyWith(applier.Options{Inventory: "other"}, api)
	s.tap.Take()
	s.refused(applier.Options{}, s.render(api), "would prune all 1 of the inventory")
	s.wroteNothing()
}

// What is read ahead goes by the record, so it must not stand in for a namespace that only the input has.
func TestInputBeyondTheRecordIsPlannedOnAFreshRead(t *testing.T) {
	s := newSite(t)
	s.apply(web)
	other := s.cluster.Namespace(t)
	s.cluster.Apply(t, other, testcluster.HandWrittenVPA("rival", "api", "Initial"))
	s.refused(applier.Options{}, s.render(web, inNamespace(api, other)), "VPA rival also targets Deployment api")
}

// A failed render lacks the VPAs of the workloads that failed.
func TestAFailedRenderIsRefused(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	objects, err := fn.Parse("input", []byte(web+deployment("api", "profile: nope")))
	s.must(err)
	s.tap.Take()
	_, err = s.Apply(t.Context(), applier.FromResult(fn.Render(objects, nil, fn.Options{})), applier.Options{Inventory: "shop"})
	problem, _ := errors.AsType[fn.Finding](err)
	s.contains(problem.Message, `unknown profile "nope"`)
	s.wroteNothing()
}

func TestTheLongestConfigNameApplies(t *testing.T) {
	s := newSite(t)
	named := func(length int) string { return config("metadata: {name: " + strings.Repeat("a", length) + "}") }
	s.did(s.apply(named(255<<10), web), "created web-deployment")
	_, result := krm.Run([]byte(named(255<<10+1)+web), krm.Options{})
	s.contains(fmt.Sprint(result.Findings), "metadata.name: it is longer than")
}
