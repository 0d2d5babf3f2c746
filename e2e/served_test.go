package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/discovery"

	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func TestChartsSeeTheKindsThatTheAPIServerHas(t *testing.T) {
	t.Parallel()
	client := discovery.NewDiscoveryClientForConfigOrDie(testcluster.Shared(t).Config)
	version, err := client.ServerVersion()
	if err != nil {
		t.Fatal(err)
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil {
		t.Fatal(err)
	}
	var served []string
	for _, list := range lists {
		group, _, _ := strings.Cut(list.GroupVersion, "/")
		isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
		for _, resource := range list.APIResources {
			if !isCustom && !strings.Contains(resource.Name, "/") && !strings.Contains(list.GroupVersion, "beta") {
				served = append(served, list.GroupVersion, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	asSet := func(apis []string) []string { return slices.Compact(slices.Sorted(slices.Values(apis))) }
	if diff := cmp.Diff(asSet(served), asSet(helm.BuiltinAPIs(version.GitVersion))); diff != "" {
		t.Errorf("-served +ours:\n%s", diff)
	}
}
