package recommend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/scripts"
)

// writeDumps turns each NAME.usage of a script into the dump NAME.yaml, with a VPA for each line.
func writeDumps(folder string) error {
	files, err := filepath.Glob(filepath.Join(folder, "*.usage"))
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		var dump strings.Builder
		for line := range strings.Lines(string(text)) {
			dump.WriteString(vpaForUsage(line))
		}
		if err := os.WriteFile(strings.TrimSuffix(file, "usage")+"yaml", []byte(dump.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// vpaForUsage returns a VPA for a line that names a workload and its containers' targets:
//
//	Deployment shop/web app=200m/300Mi proxy=30m/40Mi
func vpaForUsage(line string) string {
	const format = "---\n{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, " +
		"metadata: {name: %[3]s, namespace: %[4]s, labels: {vpagen.dev/managed: 'true'}},\n" +
		" spec: {targetRef: {apiVersion: %[1]s, kind: %[2]s, name: %[3]s}}, " +
		"status: {recommendation: {containerRecommendations: [%[5]s]}}}\n"
	words := strings.Fields(line)
	kind := words[0]
	namespace, name, _ := strings.Cut(words[1], "/")
	apiVersion := "apps/v1"
	if kind == "Prometheus" {
		apiVersion = "monitoring.coreos.com/v1"
	}
	toYAML := strings.NewReplacer("=", ", target: {cpu: ", "/", ", memory: ")
	var targets []string
	for _, word := range words[2:] {
		targets = append(targets, "{containerName: "+toYAML.Replace(word)+"}}")
	}
	return fmt.Sprintf(format, apiVersion, kind, name, namespace, strings.Join(targets, ", "))
}

var commands = scripts.Commands{"settles": settles}

// settles ARGS runs vpactl rightsize ARGS --write twice. The second run must change nothing.
// The script then sees the first run's output.
func settles(ts *testscript.TestScript, _ bool, args []string) {
	args = append([]string{"rightsize", "--offline", "--mirror", "app=charts/app", "--write"}, args...)
	ts.Check(ts.Exec("vpactl", args...))
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	ts.Check(ts.Exec("vpactl", args...))
	if second := ts.ReadFile("stderr"); !strings.Contains(second, "\n0 changes in 0 files") {
		ts.Fatalf("after\n%s\na second run says\n%s", stderr, second)
	}
	_, outErr := fmt.Fprint(ts.Stdout(), stdout)
	_, errErr := fmt.Fprint(ts.Stderr(), stderr)
	ts.Check(errors.Join(outErr, errErr))
}
