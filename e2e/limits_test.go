package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// endlessComment is a pipe that never closes.
type endlessComment struct{}

func (endlessComment) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = '#'
	}
	return len(into), nil
}

// runCapped runs a shell command in 2 GiB of data. The deadline only keeps a hang from holding up the tests.
func runCapped(t *testing.T, folder, command string, stdin io.Reader) testtools.Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if command = "exec " + command; runtime.GOOS == "linux" {
		command = "ulimit -d 2097152 && " + command
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Stdin = folder, stdin
	return testtools.Run(t, cmd)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	testtools.Vpagen(t)
	const object, config = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n", "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 {x: y}\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d {l: *a%d, r: *a%[2]d}\n", i+1, i)
	}
	deep := strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6)
	folder := t.TempDir()
	for name, text := range map[string]string{
		"huge.yaml": "", "large.yaml": object + "data: " + strings.Repeat("x", 16<<20),
		"deep.yaml": object + "data: " + deep, "deep.json": `{"data": ` + deep + "}",
		"bomb.yaml": object + bomb.String(), "kustomization.yaml": "resources: [bomb.yaml]",
		"many.yaml": strings.Repeat("---\n", 8e6), "many.json": strings.Repeat("{}", 8e6),
		"list.yaml": "items:\n" + strings.Repeat("-\n", 8e6), "list.json": `{"items": [` + strings.Repeat("0,", 1e6) + "0]}",
		"loop.yaml":   config + "nameTemplate: '{{ range 1000000000000 }}a{{ end }}'",
		"growth.yaml": config + `nameTemplate: '{{ $a := "aa" }}` + strings.Repeat(`{{ $a = replace $a "a" $a }}`, 40) + "'",
	} {
		testtools.WriteFile(t, filepath.Join(folder, name), text)
	}
	if err := os.Truncate(filepath.Join(folder, "huge.yaml"), 64<<30); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"vpagen":                             "stdin: error: the input is larger than the limit of 256 MiB",
		"vpagen render huge.yaml":            "huge.yaml: error: the input is larger than the limit of 256 MiB",
		"vpagen render large.yaml":           "large.yaml:1: error: this object is larger than the limit of 16 MiB",
		"vpagen render many.yaml":            "than the limit of 250000",
		"vpagen render many.json":            "than the limit of 250000",
		"vpagen render list.yaml":            "than the limit of 250000",
		"vpagen render list.json":            "than the limit of 250000",
		"vpagen render deep.yaml":            "deep.yaml:4: error: nesting is deeper than the limit of 500",
		"vpagen render deep.json":            "deep.json:1: error: nesting is deeper than the limit of 500",
		"vpagen render bomb.yaml":            "aliases expand this document past the limit",
		"vpagen render kustomization.yaml":   "aliases expand this document past the limit",
		"vpagen profiles --config bomb.yaml": "aliases expand this document past the limit",
		"vpagen render loop.yaml":            "loop.yaml:3: error: nameTemplate: range, define, block and template are not available",
		"vpagen render growth.yaml":          "the text grows past 2048 bytes",
	} {
		t.Run(command, func(t *testing.T) {
			if got := runCapped(t, folder, command, endlessComment{}); got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, want) {
				t.Errorf("status %d, %d bytes of output, and: %.500s\nwant: %s", got.Status, len(got.Stdout), got.Stderr, want)
			}
		})
	}
}
