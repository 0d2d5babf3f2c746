package flux

import (
	"cmp"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Entry returns the path, from the top of the repository, at which an object has Flux start. That is the path of a
// FluxInstance, or of a Kustomization that deploys itself. It returns "" for any other object.
func Entry(top string, item *manifest.Item) string {
	path := yaml.Text(item.Tree(), "spec", "path")
	switch item.GroupKind() {
	case kube.FluxInstanceKind:
		if path = yaml.Text(item.Tree(), "spec", "sync", "path"); path != "" {
			return filepath.Clean(path)
		}
	case kube.FluxKustomizationKind:
		// A path of "./" is as often that of another repository.
		isRoot := filepath.Clean("/"+path) == "/" && yaml.Text(item.Tree(), "spec", "sourceRef", "name") != bootstrap
		if !isRoot && source.Contains(filepath.Join(top, path), source.RootFile(item.Object)) {
			return filepath.Clean(path)
		}
	}
	return ""
}

// DeployedRef implements source.Bootstrapper.
func (Builder) DeployedRef(run *source.Run, roots []*manifest.Item) string {
	name := bootstrap
	for _, item := range roots {
		switch kind := item.GroupKind(); {
		case kind == kube.FluxInstanceKind && run.IsOwn(yaml.Text(item.Tree(), "spec", "sync", "url")):
			return yaml.Text(item.Tree(), "spec", "sync", "ref")
		case kind == kube.FluxKustomizationKind && Entry(run.Checkout(""), item) != "":
			name = yaml.Text(item.Tree(), "spec", "sourceRef", "name")
		}
	}
	for _, item := range roots {
		if item.Group() == sourceGroup && item.Kind == gitRepository && item.Name == name {
			spec, _ := source.DecodeSpec[sourceSpec](item) // what uses it will say what is wrong
			return cmp.Or(spec.ref(), "HEAD")
		}
	}
	return ""
}
