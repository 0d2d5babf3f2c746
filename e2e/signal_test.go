package e2e

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// slowTool stands for helm and for git. It starts a child of its own, notes that, and never ends.
const slowTool = `#!/bin/sh
[ "$1" != version ] || { echo v4.2.0; exit; }
touch "$TMPDIR/scratch"
sleep 1000 >"$NOTES/pipe" &
wait
`

func TestASignalLeavesNoChildAndNoFile(t *testing.T) {
	const workload = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		for _, command := range []string{
			"vpactl rightsize chart --release web --values secret.yaml --from secret.yaml --write",
			"vpagen render chart --release web --values secret.yaml -o out.yaml",
			"vpagen render remote -o out.yaml",
			"vpagen import remote --write",
			"vpagen init remote",
		} {
			t.Run(signal.String()+" "+command, func(t *testing.T) {
				t.Parallel()
				tools, temp, folder := t.TempDir(), t.TempDir(), t.TempDir()
				err := errors.Join(
					os.WriteFile(filepath.Join(tools, "tool"), []byte(slowTool), 0o600),
					syscall.Mkfifo(filepath.Join(tools, "pipe"), 0o600))
				// A program that this process wrote may still be open in one of its forks, and could not be run.
				for _, name := range []string{"helm", "git"} {
					err = errors.Join(err, exec.Command("install", tools+"/tool", tools+"/"+name).Run())
				}
				if err != nil {
					t.Fatal(err)
				}
				for name, text := range map[string]string{
					"chart/Chart.yaml":          "{apiVersion: v2, name: web, version: 1.0.0}",
					"chart/templates/web.yaml":  workload,
					"secret.yaml":               "password: hunter2",
					"remote/kustomization.yaml": "resources: ['ssh://git@127.0.0.1:1/team/base.git']",
				} {
					testtools.WriteFile(t, filepath.Join(folder, name), text)
				}
				words := strings.Fields(command)
				program := map[string]func(testing.TB) string{"vpagen": testtools.Vpagen, "vpactl": testtools.Vpactl}
				cmd := exec.Command(program[words[0]](t), words[1:]...)
				cmd.Dir = folder
				cmd.Env = []string{"PATH=" + tools + ":/usr/bin:/bin", "TMPDIR=" + temp, "NOTES=" + tools}
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				// The pipe opens once the grandchild runs, and ends once that has.
				pipe, err := os.Open(filepath.Join(tools, "pipe"))
				if err := errors.Join(err, cmd.Process.Signal(signal)); err != nil {
					t.Fatal(err)
				}
				defer pipe.Close()
				_ = cmd.Wait() // the status is checked below
				_, err = io.ReadAll(pipe)
				left, _ := os.ReadDir(temp)
				written, _ := filepath.Glob(filepath.Join(folder, "*", "vpagen.yaml"))
				outputs, _ := filepath.Glob(filepath.Join(folder, "*out*"))
				if status := cmd.ProcessState.ExitCode(); err != nil || status != 1 ||
					len(left)+len(written)+len(outputs) > 0 {
					t.Errorf("status %d, left %v, wrote %v %v: %v", status, left, written, outputs, err)
				}
			})
		}
	}
}
