// Package testtools finds and builds the programs that tests run.
package testtools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

func cache(parts ...string) string {
	return filepath.Join(append([]string{Root(), ".cache"}, parts...)...)
}

// searchPath puts KUBEBUILDER_ASSETS first, then what scripts/tools.sh chose, then PATH.
func searchPath() []string {
	return slices.Concat(
		filepath.SplitList(os.Getenv("KUBEBUILDER_ASSETS")),
		[]string{cache("bin")},
		filepath.SplitList(os.Getenv("PATH")),
	)
}

// Find returns the path of a program.
func Find(name string) (string, error) {
	for _, folder := range searchPath() {
		if path, err := exec.LookPath(filepath.Join(folder, name)); folder != "" && err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed; run make test, which gets what it can", name)
}

// Need returns the path of a program that not every machine can get. Without
// it the test is skipped, which make test announces, or fails if CI is true.
func Need(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() && name != "kustomize" && name != "kpt" {
		t.Skipf("a quick run does without %s", name)
	}
	path, err := Find(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
	return path
}

// Build compiles a main package and returns the program's path.
func Build(pkg string) (string, error) {
	if err := os.MkdirAll(cache("built"), 0o755); err != nil {
		return "", err
	}
	// The tests of several packages may want the same program at once.
	path := cache("built", filepath.Base(pkg))
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-o", path, pkg)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

var (
	buildVpagen = sync.OnceValues(func() (string, error) { return Build("./cmd/vpagen") })
	buildVpactl = sync.OnceValues(func() (string, error) { return Build("./cmd/vpactl") })
)

// Vpagen returns the path of vpagen, freshly built.
func Vpagen(t testing.TB) string { return built(t, buildVpagen) }

// Vpactl returns the path of vpactl, freshly built.
func Vpactl(t testing.TB) string { return built(t, buildVpactl) }

func built(t testing.TB, build func() (string, error)) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Path returns a PATH with the programs that were built, and all that Find finds.
func Path() string {
	return strings.Join(append([]string{cache("built")}, searchPath()...), string(filepath.ListSeparator))
}
