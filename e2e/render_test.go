package e2e

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/scripts"
)

// renderParams rewrites the files that the scripts compare with, if UPDATE_GOLDEN is set.
func renderParams() testscript.Params {
	return testscript.Params{
		Dir: "testdata/render", RequireExplicitExec: true, Setup: setUpScript,
		UpdateScripts: os.Getenv("UPDATE_GOLDEN") != "",
		Cmds:          scripts.With(nil),
	}
}
