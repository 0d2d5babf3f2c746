package locate

import (
	"fmt"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// PatchTarget names a workload in a patch. It uses the original name, which kustomize matches at every level.
func PatchTarget(w *Workload) Target {
	if isOfHelmRelease(w) {
		return Target{Release: w.Deployer.Object.Written().Ref, Workload: w.Origin.Rendered}
	}
	if w.Release != nil {
		return Target{Workload: w.Origin.Rendered}
	}
	return Target{Workload: w.Object.Written().Ref}
}

// Patched returns the object that a workload's patch applies to.
func Patched(w *Workload) *kube.Object {
	if isOfHelmRelease(w) {
		return w.Deployer.Object
	}
	return w.Object
}

func isOfHelmRelease(w *Workload) bool {
	return w.Deployer != nil && w.Deployer.GroupKind() == kube.HelmReleaseKind
}

// InPatch returns a figure's entry in a patch file.
func (l *Locator) InPatch(file string, f Figure) *Location {
	patched := Patched(f.Workload)
	_, known := l.PostRenderers(file, f.Workload)
	switch {
	case patched.IsFromChart() && !isKustomized(patched):
		return blocked("no kustomization builds on the chart that makes it",
			"leave --patch out, to edit the chart's values")
	case !isBuiltWith(patched, file):
		return blocked(patched.Deployers()[0].String()+" builds it from another folder than the patch's",
			"give --patch a file in that folder, or use --write")
	case kube.IsCustom(f.GroupKind()):
		return blocked("kustomize would replace all of a "+f.Kind+"'s containers with the patch", "use --write")
	case !known:
		return blocked("the patch would replace post-renderers that no file of the HelmRelease shows", "use --write")
	}
	found := &Location{Address: change.Address{Position: finding.Position{File: file}}}
	return l.intern(found, append([]string{fmt.Sprint(PatchTarget(f.Workload))}, f.Path()...)...)
}

// PostRenderers returns the post-renderers that a workload's HelmRelease has without a patch file, as they are written.
// known is false if the built HelmRelease has others, which the patch would drop.
func (l *Locator) PostRenderers(file string, w *Workload) (renderers []*yaml.Node, known bool) {
	if !isOfHelmRelease(w) {
		return nil, true
	}
	listed := false
	for _, definition := range definitionsOf(w.Deployer.Object) {
		if l.files.Canonical(definition.Position.File) == l.files.Canonical(file) {
			listed = true
		} else if root := l.definitions.tree(definition); yaml.Get(root, "spec", "postRenderers") != nil {
			renderers = UserPostRenderers(root)
		}
	}
	return renderers, listed || len(renderers) == len(PostRenderers(w.Deployer.Tree()))
}

// isKustomized reports whether a kustomization builds on a chart's object, so that a patch can reach it.
func isKustomized(o *kube.Object) bool {
	step := o.Origin.Step
	return step.Deployer == nil && step.Parent != nil && step.Parent.Kind == kustomize.Kind
}

// isBuiltWith reports whether a patch lies where an expanded object's build can list it.
// Any other build would fail on it.
func isBuiltWith(o *kube.Object, patch string) bool {
	folder := ""
	for step := range o.Chain() {
		if step.Deployer != nil {
			return folder != "" && source.Contains(folder, patch)
		}
		folder = filepath.Dir(step.Position.File)
	}
	return true
}
