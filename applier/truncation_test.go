package applier_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

func TestNoCutOfARenderApplies(t *testing.T) {
	f := newFixture(t)
	f.apply(fleet(3, "profile: observe")...)
	whole, _ := krm.Run([]byte(strings.Join(fleet(3, "profile: observe"), "")), krm.Options{OnlyVPAs: true})
	input := string(whole)
	var cuts []string
	for i := 1; i < len(input)-1; i++ {
		cuts = append(cuts, input[:i], input[i:])
	}
	cuts = append(cuts, input[:strings.LastIndex(input, "---")]+"---\n"+input)
	for _, cut := range cuts {
		if _, err := f.try(applier.Options{}, cut); err == nil {
			t.Fatalf("this was applied:\n%s", cut)
		}
	}
	_, err := f.try(applier.Options{}, input[:strings.LastIndex(input, "---")])
	if refusal, _ := errors.AsType[*applier.RefusalError](err); refusal == nil ||
		refusal.Guard != applier.GuardUnrendered {
		t.Errorf("a cut between two VPAs gives %v", err)
	}
	for _, saved := range []string{input, "\uFEFF" + strings.ReplaceAll(input, "\n", "\r\n"),
		strings.TrimSpace(input)} {
		result, err := f.try(applier.Options{}, saved)
		f.must(err)
		expect(t, "unchanged", result.Count(applier.Unchanged), 3)
	}
}

func TestNoCutOfTheLastVPAChangesItsMode(t *testing.T) {
	f := newFixture(t)
	input := f.render(config("rules: [{profile: observe}]"), deployment("web", "max-allowed: cpu=250m"))
	_, err := f.try(applier.Options{}, input)
	f.must(err)
	// kustomize drops the marks, as it does all comments.
	input = string(manifest.WithoutMarks([]byte(input)))
	last := strings.LastIndex(input, "kind: VerticalPodAutoscaler")
	for end := last; end < len(input); end++ {
		// What is left may still pass for a rendered VPA, such as one with no policies. It must have its mode.
		_, err := f.try(applier.Options{}, input[:end])
		if err == nil && !strings.Contains(input[last:end], `"Off"`) {
			t.Errorf("this was applied:\n%s", input[last:end])
		}
		v := f.vpa("web-deployment")
		if v == nil || f.mode("web-deployment") != "Off" || v.Labels["applyset.kubernetes.io/part-of"] == "" {
			t.Fatalf("after this the VPA is %+v:\n%s", v, input[last:end])
		}
	}
	f.refused(applier.Options{}, input[:strings.LastIndex(input, "  updatePolicy")],
		"it has no updatePolicy.updateMode, so the input was cut short")
	f.refused(applier.Options{}, input[:strings.LastIndex(input, "0m")], "maxAllowed.cpu has lost its unit")
}

func TestPruneOfAWorkloadThatStillRunsWarns(t *testing.T) {
	f := newFixture(t)
	workloads := fleet(6, "profile: observe")
	f.cluster.Apply(t, f.namespace, strings.Join(workloads[:5], ""))
	f.apply(workloads...)
	// w3 opts out, w4 is missing from the input, and w5 from the cluster too.
	half := slices.Concat(workloads[:3], []string{deployment("w3")})
	f.refused(applier.Options{MaxPrune: new(2)}, f.render(half...), "this would prune 3 VPAs, and --max-prune is 2")
	expect(t, "VPAs", len(f.vpas()), 6)
	result := f.applyWith(applier.Options{MaxPrune: new(3)}, half...)
	expect(t, "pruned", result.Count(applier.Pruned), 3)
	expect(t, "warnings", len(result.Warnings), 1)
	f.contains(result.Warnings[0],
		f.namespace+"/w4-deployment: pruned, as the input lacks their workloads, which still run")

	// An input of VPAs alone has no workload to miss.
	const start = "apiVersion: autoscaling.k8s.io"
	_, vpas, _ := strings.Cut(f.render(workloads[:2]...), start)
	result, err := f.try(applier.Options{}, start+string(manifest.WithoutMarks([]byte(vpas))))
	f.must(err)
	f.expectChanges(result, "pruned w2-deployment")
	expect(t, "warnings", result.Warnings, []string{})
}
