// Package e2e tests the built programs. Each script under testdata shows one behaviour.
package e2e

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

func setUpScript(env *testscript.Env) error {
	env.Setenv("PATH", testtools.Path())
	env.Setenv("EXAMPLES", filepath.Join(testtools.Root(), "examples"))
	return nil
}
