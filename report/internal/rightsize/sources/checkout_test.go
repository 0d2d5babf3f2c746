package sources

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

func TestDeployersAreFoundByPath(t *testing.T) {
	top := t.TempDir()
	in := func(paths ...string) (absolute []string) {
		for _, path := range paths {
			absolute = append(absolute, filepath.Join(top, path))
		}
		return absolute
	}
	named := func(name string) *kube.Object { return &kube.Object{Ref: finding.Ref{Name: name}} }
	var repository checkout
	repository.setDeployers([]deployer{
		{Object: named("tree"), trees: in("apps")},
		{Object: named("plain"), plain: in("apps/web")},
		{Object: named("overlays"), folders: in("dev", "prod")},
		{Object: named("chart"), values: in("apps/web/values.yaml", "apps/web/values.yaml")},
	})
	for _, c := range []struct {
		file                 string
		kustomizations, want []string
	}{
		{"apps/web/values.yaml", nil, []string{"tree", "plain", "chart"}},
		{"apps/web/jobs/job.yaml", nil, []string{"tree"}},
		{"base/web.yaml", in("dev/kustomization.yaml", "prod/kustomization.yaml"), []string{"overlays"}},
		{"base/web.yaml", in("apps/api/kustomization.yaml"), []string{"tree"}},
		{"prod/web.yaml", nil, nil},
	} {
		var got []string
		for _, d := range repository.deployersOf(filepath.Join(top, c.file), c.kustomizations) {
			got = append(got, d.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %v: got %v, want %v", c.file, c.kustomizations, got, c.want)
		}
	}
	for folder, want := range map[string]bool{"prod": true, "apps": false, "base": false} {
		if got := repository.isDeployed(filepath.Join(top, folder, "kustomization.yaml")); got != want {
			t.Errorf("isDeployed(%s) = %v, want %v", folder, got, want)
		}
	}
}
