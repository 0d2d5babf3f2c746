package testcluster

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Output collects text that is read while it is still being written.
type Output struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// Reset forgets the text so far.
func (o *Output) Reset() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.text.Reset()
}

// Process is a program that runs beside a test.
type Process struct {
	*exec.Cmd
	output Output
	exited chan struct{}
}

// Background starts a command, and kills it when the test ends. A test that fails logs its output.
func Background(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, p.Output())
		}
	})
	return p
}

// Output returns stdout and stderr so far.
func (p *Process) Output() string { return p.output.String() }

// Wait returns the exit status once there is one.
func (p *Process) Wait() int {
	<-p.exited
	return p.ProcessState.ExitCode()
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended already
	p.Wait()
}

// Suspend sends SIGSTOP and waits until every thread has stopped, which on a busy machine is well after the signal.
func (p *Process) Suspend() error {
	if err := p.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(p.Process.Pid, &status, syscall.WUNTRACED, nil)
		if err == nil && (status.Exited() || status.Signaled()) {
			return fmt.Errorf("%s ended before it could be suspended", p.Cmd)
		}
		if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// CollectGarbage runs kube-controller-manager's garbage collector until the test ends.
func (c *Cluster) CollectGarbage(t testing.TB) {
	t.Helper()
	c.RunControllers(t, "garbage-collector-controller")
}

// RunControllers runs the named controllers of kube-controller-manager until the test ends.
func (c *Cluster) RunControllers(t testing.TB, names ...string) {
	t.Helper()
	Background(t, exec.Command(testtools.Need(t, "kube-controller-manager"),
		"--kubeconfig", c.Kubeconfig,
		"--controllers", strings.Join(names, ","),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
		"--kube-api-content-type=application/json",
		"--horizontal-pod-autoscaler-sync-period=1s",
	))
}
