package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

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

// runCapped runs a shell command, and fails if it uses more than 2 GiB.
// The ulimits only keep a failing run from exhausting the machine.
// They count CPU seconds, since a deadline would fail a sound run on a busy machine.
func runCapped(t *testing.T, folder, command string, stdin io.Reader) testtools.Outcome {
	t.Helper()
	command = "ulimit -t 180 && exec " + command
	if runtime.GOOS == "linux" {
		command = "ulimit -d 4194304 && " + command
	}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = folder
	cmd.Stdin = stdin
	outcome := testtools.Run(t, cmd)
	if kibibytes := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS == "linux" && kibibytes > 2<<20 {
		t.Errorf("it took %d MiB", kibibytes>>10)
	}
	return outcome
}

func aliasBomb() string {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 {x: y}\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d {l: *a%d, r: *a%[2]d}\n", i+1, i)
	}
	return bomb.String()
}

// writeOversizedInputs returns a folder with an input past each limit.
func writeOversizedInputs(t *testing.T) string {
	t.Helper()
	const (
		object = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"
		config = "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"
	)
	bomb := aliasBomb()
	quotedBomb := strconv.Quote(object + bomb)
	transformer := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, patch: " + quotedBomb + "}"
	dense := object + "data: [" + strings.Repeat("{a},", 4e6) + "]\n---\n"
	deep := strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6)
	growth := `{{ $a := "aa" }}` + strings.Repeat(`{{ $a = replace $a "a" $a }}`, 40)
	folder := t.TempDir()
	var copies, replacements strings.Builder
	for i := range 40 {
		fmt.Fprintf(&copies, "- {op: copy, from: /spec, path: /spec/copy%d}\n", i)
		fmt.Fprintf(&replacements, "- source: {kind: Thing, fieldPath: spec}\n"+
			"  targets: [{select: {kind: Thing}, fieldPaths: [spec.copy%d], options: {create: true}}]\n", i)
		testtools.WriteFile(t, fmt.Sprintf("%s/level%d/kustomization.yaml", folder, i),
			fmt.Sprintf("resources: [../level%d, ../level%[1]d/.]", i+1))
		testtools.WriteFile(t, fmt.Sprintf("%s/plugin%d/kustomization.yaml", folder, i),
			fmt.Sprintf("transformers: [../plugin%d]", i+1))
	}
	for name, text := range map[string]string{
		"huge.yaml":          "",
		"large.yaml":         object + "data: " + strings.Repeat("x", 16<<20),
		"deep.yaml":          object + "data: " + deep,
		"deep.json":          `{"data": ` + deep + "}",
		"bomb.yaml":          object + bomb,
		"kustomization.yaml": "resources: [bomb.yaml]",
		"many.yaml":          strings.Repeat("---\n", 8e6),
		"many.json":          strings.Repeat("{}", 8e6),
		"list.yaml":          "items:\n" + strings.Repeat("-\n", 8e6),
		"list.json":          `{"items": [` + strings.Repeat("0,", 1e6) + "0]}",
		"dense.yaml":         strings.Repeat(dense, 4),
		"name.yaml":          config + "metadata: {name: " + strings.Repeat("a", 300_000) + "}",
		"target.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + strings.Repeat("a", 2<<20) +
			", annotations: {vpagen.dev/profile: observe, vpagen.dev/name: a}}}",
		"inline/kustomization.yaml": "patches: [{patch: " + quotedBomb + "}]",
		"json/kustomization.yaml":   "patches: [{target: {}, path: patch.yaml}]",
		"json/patch.yaml":           "- op: add\n  path: /a\n  value:\n    " + strings.ReplaceAll(bomb, "\n", "\n    "),
		"nested/kustomization.yaml": "transformers: [" + strconv.Quote(transformer) + "]",
		"copies/a.yaml":             object + "spec: {a: b}",
		"copies/kustomization.yaml": "{resources: [a.yaml], patches: [{target: {}, path: patch.yaml}]}",
		"copies/patch.yaml":         copies.String(),
		"twice/a.yaml":              object + "spec: {a: b}",
		"twice/kustomization.yaml":  "resources: [a.yaml]\nreplacements:\n" + replacements.String(),
		"loop.yaml":                 config + "nameTemplate: '{{ range 1000000000000 }}a{{ end }}'",
		"growth.yaml":               config + "nameTemplate: '" + growth + "'",
	} {
		testtools.WriteFile(t, filepath.Join(folder, name), text)
	}
	if err := os.Truncate(filepath.Join(folder, "huge.yaml"), 64<<30); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestInputPastALimitIsRefused(t *testing.T) {
	testtools.Vpagen(t)
	testtools.Vpactl(t)
	folder := writeOversizedInputs(t)
	for _, test := range []struct{ command, want string }{
		{"vpagen", "stdin: error: the input is larger than the limit of 256 MiB"},
		{"vpagen render huge.yaml", "huge.yaml: error: the input is larger than the limit of 256 MiB"},
		{"vpagen render large.yaml", "large.yaml:1: error: this object is larger than the limit of 16 MiB"},
		{"vpagen render many.yaml", "than the limit of 250000"},
		{"vpagen render many.json", "than the limit of 250000"},
		{"vpagen render list.yaml", "than the limit of 250000"},
		{"vpagen render list.json", "than the limit of 250000"},
		{"vpagen render deep.yaml", "deep.yaml:4: error: nesting is deeper than the limit of 500"},
		{"vpagen render deep.json", "deep.json:1: error: nesting is deeper than the limit of 500"},
		{"vpagen render bomb.yaml", "aliases expand this document past the limit"},
		{"vpagen render kustomization.yaml", "aliases expand this document past the limit"},
		{"vpagen profiles --config bomb.yaml", "aliases expand this document past the limit"},
		{"vpagen render dense.yaml", "dense.yaml:1: error: this object has more values than the limit of 3000000"},
		{"vpagen render name.yaml", "name.yaml:3: error: metadata.name: it is longer than"},
		{"vpagen render target.yaml", "which the API server does not store"},
		{"vpagen render inline", "inline/kustomization.yaml: error: in an inline patch or transformer, aliases expand"},
		{"vpagen render json", "aliases expand this document past the limit"},
		{"vpagen render nested", "aliases expand this document past the limit"},
		{"vpagen render copies", "copies/kustomization.yaml: error: a JSON patch copies more than the limit of 16 MiB"},
		{"vpactl rightsize copies", "a JSON patch copies more than the limit of 16 MiB"},
		{"vpactl apply --server=127.0.0.1:1 --inventory a -f copies", "a JSON patch copies more than the limit"},
		{"vpactl apply --server=127.0.0.1:1 --inventory a -f twice", "the input needs more memory than the limit"},
		{"vpagen render twice", "the input needs more memory than the limit"},
		{"vpagen render plugin0", "plugin40"},
		{
			"vpagen render level0",
			"level0/kustomization.yaml: error: it includes more kustomizations than the limit of 10000",
		},
		{
			"vpagen render loop.yaml",
			"loop.yaml:3: error: nameTemplate: range, define, block and template are not available",
		},
		{"vpagen render growth.yaml", "the text grows past 2048 bytes"},
	} {
		t.Run(test.command, func(t *testing.T) {
			got := runCapped(t, folder, test.command, endlessComment{})
			if got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, test.want) {
				t.Errorf("status %d, %d bytes of output, and: %.500s\nwant: %s",
					got.Status, len(got.Stdout), got.Stderr, test.want)
			}
		})
	}
}
