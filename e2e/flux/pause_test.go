package flux

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// The applier here is kustomize-controller's, with the owner and the exclusion that it sets.
func TestPauseHoldsThroughAReconcile(t *testing.T) {
	c := testcluster.Own(t, testcluster.Options{})
	render := exec.Command(testtools.Vpagen(t), "--only-vpas")
	render.Stdin = strings.NewReader(testcluster.Deployment("web", "profile: initial"))
	rendered := testtools.MustRun(t, render)
	poller := polling.NewStatusPoller(c.Client, c.Client.RESTMapper(), polling.Options{})
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	flux := ssa.NewResourceManager(c.Client, poller, owner)
	reconcileTo := func(want string) {
		t.Helper()
		objects, err := ssautils.ReadObjects(strings.NewReader(rendered))
		if err != nil {
			t.Fatal(err)
		}
		objects[0].SetNamespace("default")
		flux.SetOwnerLabels(objects, "apps", "flux-system")
		options := ssa.DefaultApplyOptions()
		options.ExclusionSelector = map[string]string{"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}
		if _, err := flux.ApplyAll(t.Context(), objects, options); err != nil {
			t.Fatal(err)
		}
		if got := *c.VPA(t, "default", "web-deployment").Spec.UpdatePolicy.UpdateMode; string(got) != want {
			t.Fatalf("mode %s, want %s", got, want)
		}
	}
	run := func(verb string) {
		testtools.MustRun(t, c.Command(testtools.Vpactl(t), verb, "deploy/web", "-n", "default"))
	}

	reconcileTo("Initial")
	run("pause")
	reconcileTo("Off")
	run("resume")
	rendered = strings.Replace(rendered, "Initial", "Recreate", 1)
	reconcileTo("Recreate")

	// A person's own exclusion outlasts a pause.
	const exclude = `{"metadata":{"annotations":{"kustomize.toolkit.fluxcd.io/reconcile":"disabled"}}}`
	c.PatchVPA(t, "default", "web-deployment", "person", exclude)
	run("pause")
	run("resume")
	rendered = strings.Replace(rendered, "Recreate", "Initial", 1)
	reconcileTo("Recreate")
}
