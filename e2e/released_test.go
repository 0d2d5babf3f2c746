package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/released"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// TestReleasedBytes compares with what the last release rendered. UPDATE_GOLDEN does not touch these scripts.
func TestReleasedBytes(t *testing.T) {
	testtools.Vpagen(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/released", RequireExplicitExec: true, Setup: setUpScript, UpdateScripts: released.Pinning(),
	})
}
