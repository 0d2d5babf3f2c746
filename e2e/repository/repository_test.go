// Package repository tests charts and expansion, with helm, kustomize and flux as the oracles.
// Each script under testdata shows one behaviour. Argo CD's oracle is in the module e2e/argocd.
package repository

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestBuild(t *testing.T)      { runScripts(t, "build", "helm") }
func TestBuildHelm3(t *testing.T) { runScripts(t, "build", "helm3") }
func TestFetch(t *testing.T)      { runScripts(t, "fetch", "helm") }
func TestFetchHelm3(t *testing.T) { runScripts(t, "fetch", "helm3") }
func TestFlux(t *testing.T)       { runScripts(t, "flux", "helm") }
func TestArgoCD(t *testing.T)     { runScripts(t, "argocd", "helm") }
func TestClusters(t *testing.T)   { runScripts(t, "clusters", "helm") }
func TestInit(t *testing.T)       { runScripts(t, "init", "helm") }

func TestHelmfile(t *testing.T) {
	testtools.Need(t, "helmfile")
	runScripts(t, "helmfile", "helm")
}

// helmWrapper is the helm of the scripts. It logs each command line to $HOME/helm.log.
const helmWrapper = "#!/bin/sh\necho \"$@\" >>\"$HOME/helm.log\"\nexec '%s' \"$@\"\n"

// runScripts gives each script a checkout of https://git.example.com/fleet, with the test charts
// under charts, and a config in $CONFIG whose VPAs show each request. See newServers for the rest.
func runScripts(t *testing.T, folder, helm string) {
	t.Parallel()
	testtools.Need(t, "kustomize")
	testtools.Need(t, "flux")
	programs := filepath.Dir(testtools.Vpagen(t))
	wrappers := t.TempDir()
	wrapper := fmt.Appendf(nil, helmWrapper, testtools.Need(t, helm))
	if err := os.WriteFile(filepath.Join(wrappers, "helm"), wrapper, 0o755); err != nil {
		t.Fatal(err)
	}
	servers := newServers(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", folder),
		RequireExplicitExec: true,
		Cmds:                scripts.With(nil),
		UpdateScripts:       os.Getenv("UPDATE_GOLDEN") != "",
		Setup: func(env *testscript.Env) error {
			home := t.TempDir()
			for name, value := range map[string]string{
				"PATH":             wrappers + string(filepath.ListSeparator) + testtools.Path(),
				"PROGRAMS":         programs,
				"HOME":             home,
				"TMPDIR":           t.TempDir(),
				"VPAGEN_CACHE_DIR": filepath.Join(home, "cache"),
				// No script may reach a server that is not on loopback.
				"GIT_ALLOW_PROTOCOL": "file:http",
				"KUBECONFIG":         os.DevNull,
				"CONFIG":             filepath.Join(testtools.Root(), "e2e", "repository", "testdata", "config.yaml"),
				"REPO":               servers.repository,
				"REGISTRY":           servers.registry,
				"PACKAGES":           servers.packages,
			} {
				env.Setenv(name, value)
			}
			env.Setenv("HELMFILE_UPGRADE_NOTICE_DISABLED", "true")
			const gitConfig = "[remote \"origin\"]\n\turl = git@git.example.com:fleet.git\n"
			testtools.WriteFile(t, filepath.Join(env.WorkDir, ".git", "config"), gitConfig)
			addresses := strings.NewReplacer("$REPO", servers.repository, "$REGISTRY", servers.registry)
			if err := fillIn(env.WorkDir, addresses); err != nil {
				return err
			}
			return os.CopyFS(filepath.Join(env.WorkDir, "charts"), os.DirFS(filepath.Join("testdata", "charts")))
		},
	})
}

// fillIn puts the servers' addresses into a script's files.
func fillIn(folder string, addresses *strings.Replacer) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(addresses.Replace(string(text))), 0o644)
	})
}
