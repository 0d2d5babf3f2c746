package applier_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/applier"
)

func TestNoCutOfTheLastVPAChangesItsMode(t *testing.T) {
	s := newSite(t)
	input := s.render(config("rules: [{profile: observe}]"), deployment("web", "max-allowed: cpu=250m"))
	_, err := s.try(applier.Options{}, input)
	s.must(err)
	last := strings.LastIndex(input, "kind: VerticalPodAutoscaler")
	for end := last; end < len(input); end++ {
		// What is left may still be a VPA that a render could give, such as one with no policies. It is never more than that.
		if _, err := s.try(applier.Options{}, input[:end]); err == nil && !strings.Contains(input[last:end], `"Off"`) {
			t.Errorf("this was applied:\n%s", input[last:end])
		}
		if v := s.vpa("web-deployment"); v == nil || s.mode("web-deployment") != "Off" || v.Labels["applyset.kubernetes.io/part-of"] == "" {
			t.Fatalf("after this the VPA is %+v:\n%s", v, input[last:end])
		}
	}
	s.refused(applier.Options{}, input[:strings.LastIndex(input, "  updatePolicy")], "it has no updatePolicy.updateMode, so the input was cut short")
	s.refused(applier.Options{}, input[:strings.LastIndex(input, "0m")], "maxAllowed.cpu has lost its unit")
}

func TestPruneOfAWorkloadThatStillRunsWarns(t *testing.T) {
	s := newSite(t)
	workloads := fleet(6, "profile: observe")
	s.cluster.Apply(t, s.namespace, strings.Join(workloads[:5], ""))
	s.apply(workloads...)
	// w3 opts out, w4 is missing from the input, and w5 from the cluster too.
	half := slices.Concat(workloads[:3], []string{deployment("w3")})
	s.refused(applier.Options{MaxPrune: new(2)}, s.render(half...), "this would prune 3 VPAs, and --max-prune is 2")
	expect(t, "VPAs", len(s.vpas()), 6)
	result := s.applyWith(applier.Options{MaxPrune: new(3)}, half...)
	expect(t, "pruned", result.Count(applier.Pruned), 3)
	expect(t, "warnings", len(result.Warnings), 1)
	s.contains(result.Warnings[0], s.namespace+"/w4-deployment: pruned, as the input lacks their workloads, which still run")

	// An input of VPAs alone has no workload to miss.
	const start = "apiVersion: autoscaling.k8s.io"
	_, vpas, _ := strings.Cut(s.render(workloads[:2]...), start)
	result, err := s.try(applier.Options{}, start+vpas)
	s.must(err)
	s.did(result, "pruned w2-deployment")
	expect(t, "warnings", result.Warnings, []string{})
}
