package fleet

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestOnlyALargeDumpIsNotParsed(t *testing.T) {
	const application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: web\n"
	const exported = application + "  resourceVersion: '1'\n"
	padding := strings.Repeat("---\n#"+strings.Repeat(" ", 1<<20)+"\n", 16)
	for name, c := range map[string]struct {
		text string
		want holds
	}{
		"a small export":   {exported, holdsArgoCD},
		"a large manifest": {application + padding, holdsArgoCD},
		"a large dump":     {exported + padding, 0},
	} {
		file := filepath.Join(t.TempDir(), "cluster.yaml")
		testtools.WriteFile(t, file, c.text)
		if got := (&scan{disk: &source.Disk{}}).read(file); got != c.want {
			t.Errorf("%s holds %b, want %b", name, got, c.want)
		}
	}
}
