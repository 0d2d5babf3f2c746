package sources

import (
	"os"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestIsWithin(t *testing.T) {
	t.Chdir(t.TempDir())
	testtools.WriteFile(t, "real/web.yaml", "")
	if err := os.Symlink("real", "link"); err != nil {
		t.Fatal(err)
	}
	set := &Set{roots: canonicalRoots([]string{"apps", "one/web.yaml", "prod/kustomization.yaml", "link"})}
	for file, want := range map[string]bool{
		"apps/shop/web.yaml": true,
		"apps-old/web.yaml":  false,
		"apps/../web.yaml":   false,
		"one/web.yaml":       true,
		"one/api.yaml":       false,
		"prod/size.yaml":     true,
		"real/web.yaml":      true,
		"link/web.yaml":      true,
	} {
		if got := set.IsWithin(file); got != want {
			t.Errorf("IsWithin(%q) = %v, want %v", file, got, want)
		}
	}
}
