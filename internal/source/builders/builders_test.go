package builders

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestProgressCountsDeployersAsTheyAreFound(t *testing.T) {
	const (
		application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, " +
			"spec: {source: {repoURL: example.com/fleet, path: %[1]s}}}"
		configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	)
	top := t.TempDir()
	testtools.WriteFile(t, filepath.Join(top, "root.yaml"), fmt.Sprintf(application, "apps"))
	for _, name := range []string{"a", "b"} {
		testtools.WriteFile(t, filepath.Join(top, "apps", name+".yaml"), fmt.Sprintf(application, name))
		testtools.WriteFile(t, filepath.Join(top, name, "map.yaml"), configMap)
	}
	var got []string
	loader := Options{Expand: new(true), Mirrors: map[string]string{"example.com/fleet": top}}.Loader()
	loader.Progress = func(done, total int) { got = append(got, fmt.Sprintf("%d/%d", done, total)) }
	if _, err := loader.Load(t.Context(), []string{filepath.Join(top, "root.yaml")}); err != nil {
		t.Fatal(err)
	}
	if want := []string{"1/1", "2/3", "3/3"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
