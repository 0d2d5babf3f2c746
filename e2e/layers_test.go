package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// TestLayers checks that no package links a layer that it must stay independent of.
func TestLayers(t *testing.T) {
	const (
		ours     = "github.com/vpagen/vpagen/"
		client   = ours + "internal/cluster"
		clientGo = "k8s.io/client-go/"
		cobra    = "github.com/spf13/cobra"
		builders = ours + "internal/source/"
	)
	for from, forbidden := range map[string][]string{
		"cmd/vpagen":             {clientGo + "rest", "helm.sh/", "github.com/prometheus/"},
		"fn":                     {client, ours + "internal/source"},
		"fn/krm":                 {builders + "argocd", builders + "flux", builders + "helm", builders + "kustomize"},
		"applier":                {cobra, builders + "argocd", builders + "flux", builders + "helm"},
		"applier/internal/plan":  {cobra, client, clientGo},
		"report":                 {cobra},
		"report/internal/format": {client, clientGo},
		"internal/rightsize":     {client, clientGo, "github.com/prometheus/"},
	} {
		linked := strings.Fields(testtools.MustRun(t, exec.Command("go", "list", "-deps", ours+from)))
		for _, prefix := range forbidden {
			isForbidden := func(path string) bool { return strings.HasPrefix(path, prefix) }
			if i := slices.IndexFunc(linked, isForbidden); i >= 0 {
				t.Errorf("%s links %s", from, linked[i])
			}
		}
	}
}
