package applier

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// isDeployedByFlux reports whether a Flux Kustomization applies a VPA. A VPA in an inventory
// is ours, even with Flux's label: that was copied from its workload.
func isDeployedByFlux(v *vpa.VPA) bool {
	return v.Labels[keys.FluxKustomization] != "" && v.Labels[keys.PartOf] == ""
}

// helmTool is the name that undoesPause gives to Helm.
const helmTool = "Helm"

// undoesPause names the tool that deploys a VPA and will undo a pause, and says when. Both are empty if none will.
func undoesPause(v *vpa.VPA) (tool, when string) {
	wrote := func(manager string) bool { return slices.Contains(v.Managers.Others, manager) }
	switch {
	case v.Labels[keys.PartOf] != "":
	case v.Annotations[keys.ArgoTrackingID] != "" || v.Labels[keys.ArgoInstance] != "" || wrote("argocd-controller"):
		return "Argo CD", "at its next sync, which under self-heal is at once"
	case v.Annotations[keys.HelmRelease] != "" || wrote("helm") || wrote("helm-controller"):
		// On the client's side, Helm sends only what differs from its last manifest.
		when = "at an upgrade that changes the mode"
		if v.Managers.OthersApply {
			when = "at the release's next upgrade"
		}
		return helmTool, when + ", or sooner if Flux corrects its drift"
	}
	return "", ""
}

// staysOurs reports whether we are to go on owning the fields that a pause or a resume has set.
// They are given back to a tool that will write them, or its next server-side apply could fail.
func staysOurs(v *vpa.VPA) bool {
	tool, _ := undoesPause(v)
	return v.Labels[keys.PartOf] != "" || v.WantsPause() && tool == ""
}

// lastingPause describes the edit in Git that turns a VPA Off.
func lastingPause(v *vpa.VPA) string {
	target := v.Target()
	annotate := fmt.Sprintf(`annotate %s with %s: "Off"`, target, keys.UpdateMode)
	if v.HasBoost() || v.Annotations[keys.ResumeSpec] != "" {
		// A boost acts in mode Off too.
		annotate = fmt.Sprintf("annotate %s with %s: observe and %s: %s", target, v.OptInKey(), keys.Name, v.Name)
	}
	entry := fmt.Sprintf("{apiVersion: %s, kind: %s, namespace: %s, name: %s, profile: observe, vpaName: %s}",
		v.TargetRef.APIVersion, target.Kind, v.Namespace, target.Name, v.Name)
	switch v.Annotations[keys.OptIn] {
	case keys.OptInAnnotation:
		return annotate
	case keys.OptInTarget:
		return "make its entry under targets " + entry
	}
	return annotate + ", or add " + entry + " under targets"
}
