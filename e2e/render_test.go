package e2e

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// TestRender runs the scripts that need no cluster. With UPDATE_GOLDEN set, it rewrites the files they compare with.
func TestRender(t *testing.T) {
	testtools.Vpagen(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/render",
		RequireExplicitExec: true,
		Setup:               setUpScript,
		UpdateScripts:       os.Getenv("UPDATE_GOLDEN") != "",
		Cmds:                scripts.With(nil),
	})
}
