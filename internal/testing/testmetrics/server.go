package testmetrics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Server is one that runs.
type Server struct {
	URL string
	cmd *exec.Cmd
}

// Stop kills it.
func (s *Server) Stop() {
	_ = s.cmd.Process.Kill() // it may have ended already
	_ = s.cmd.Wait()         // which reports the kill
}

// Backfill adds the workloads to the storage in a folder.
func Backfill(ctx context.Context, folder string, workloads ...Workload) error {
	promtool, err := testtools.Find("promtool")
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(folder, "metrics-")
	if err != nil {
		return err
	}
	if err := errors.Join(Write(file, workloads...), file.Close()); err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, promtool, "tsdb", "create-blocks-from", "--max-block-duration=5000h",
		"openmetrics", file.Name(), filepath.Join(folder, "data")).CombinedOutput()
	if err != nil {
		return fmt.Errorf("promtool: %w\n%s", err, output)
	}
	return os.Remove(file.Name())
}

// StartPrometheus serves the storage in a folder.
func StartPrometheus(ctx context.Context, folder string, flags ...string) (*Server, error) {
	return start(ctx, "prometheus", "/-/ready", "--web.listen-address=", append(flags, "--config.file="+os.DevNull,
		"--storage.tsdb.path="+filepath.Join(folder, "data"), "--storage.tsdb.retention.time=10y"))
}

func start(ctx context.Context, name, probe, addressFlag string, flags []string) (*Server, error) {
	program, err := testtools.Find(name)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	s := &Server{"http://" + listener.Addr().String(),
		exec.Command(program, append(flags, addressFlag+listener.Addr().String())...)}
	s.cmd.Stderr = &output
	if err := errors.Join(listener.Close(), s.cmd.Start()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for s.call(ctx, http.MethodGet, probe, nil) != nil {
		time.Sleep(50 * time.Millisecond)
		if ctx.Err() != nil {
			s.Stop()
			return nil, fmt.Errorf("%s did not start:\n%s", name, &output)
		}
	}
	return s, nil
}

func (s *Server) call(ctx context.Context, method, path string, body io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, body)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", path, response.Status)
	}
	return nil
}

// Prometheus serves the workloads until the test ends, and returns its URL.
func Prometheus(t testing.TB, workloads []Workload, flags ...string) string {
	t.Helper()
	testtools.Need(t, "prometheus")
	testtools.Need(t, "promtool")
	folder := t.TempDir()
	if err := Backfill(t.Context(), folder, workloads...); err != nil {
		t.Fatal(err)
	}
	s, err := StartPrometheus(t.Context(), folder, flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s.URL
}

// VictoriaMetrics does the same.
func VictoriaMetrics(t testing.TB, workloads []Workload) string {
	t.Helper()
	testtools.Need(t, "victoria-metrics")
	s, err := start(t.Context(), "victoria-metrics", "/health", "-httpListenAddr=",
		[]string{"-storageDataPath=" + t.TempDir(), "-retentionPeriod=50y"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	var text bytes.Buffer
	err = errors.Join(Write(&text, workloads...),
		s.call(t.Context(), http.MethodPost, "/api/v1/import/prometheus", &text))
	if err := errors.Join(err, s.call(t.Context(), http.MethodGet, "/internal/force_flush", nil)); err != nil {
		t.Fatal(err)
	}
	return s.URL
}
