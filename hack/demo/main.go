// Command demo shows apply, no-op, opt-out and prune on a throwaway control plane.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const apply = "vpagen render shop -o rendered.yaml && vpactl apply -f rendered.yaml --inventory shop -n shop"

var scenes = []struct{ caption, command string }{
	{"Apply the shop and its VPAs", apply + " --all"},
	{"Again: there is nothing to change, so nothing is written", apply},
	{
		"The log agent opts out",
		"grep -v vpagen.dev/profile shop/log-agent.yaml > edited && mv edited shop/log-agent.yaml",
	},
	{"Its VPA is pruned", apply},
	{"What remains", "vpactl list --inventory shop -n shop"},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	fmt.Println("# Building the programs, and starting etcd and kube-apiserver on loopback")
	for _, program := range []string{"./cmd/vpagen", "./cmd/vpactl"} {
		if _, err := testtools.Build(program); err != nil {
			return err
		}
	}
	cluster, err := testcluster.Start(testcluster.Options{Webhook: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	folder := filepath.Dir(cluster.Kubeconfig)
	shop := os.DirFS(filepath.Join(testtools.Root(), "examples", "shop"))
	if err := os.CopyFS(filepath.Join(folder, "shop"), shop); err != nil {
		return err
	}
	for _, scene := range scenes {
		fmt.Printf("\n# %s\n$ %s\n", scene.caption, scene.command)
		cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", scene.command)
		cmd.Dir, cmd.Stdout, cmd.Stderr = folder, os.Stdout, os.Stderr
		cmd.Env = append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, "PATH="+testtools.Path())
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", scene.command, err)
		}
	}
	return nil
}
