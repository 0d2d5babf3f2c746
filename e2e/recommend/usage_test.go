package recommend

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/scripts"
)

// writeDumps turns each NAME.usage of a script into the dump NAME.yaml. A line is a workload, and its containers' targets:
//
//	Deployment shop/web app=200m/300Mi proxy=30m/40Mi
func writeDumps(folder string) error {
	const vpa = "---\n{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: %[3]s, namespace: %[4]s, labels: {vpagen.dev/managed: 'true'}},\n" +
		" spec: {targetRef: {apiVersion: %[1]s, kind: %[2]s, name: %[3]s}}, status: {recommendation: {containerRecommendations: [%[5]s]}}}\n"
	files, err := filepath.Glob(filepath.Join(folder, "*.usage"))
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		var dump strings.Builder
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			var targets []string
			for _, word := range words[2:] {
				targets = append(targets, "{containerName: "+strings.NewReplacer("=", ", target: {cpu: ", "/", ", memory: ").Replace(word)+"}}")
			}
			namespace, name, _ := strings.Cut(words[1], "/")
			version := cmp.Or(map[string]string{"Prometheus": "monitoring.coreos.com/v1"}[words[0]], "apps/v1")
			fmt.Fprintf(&dump, vpa, version, words[0], name, namespace, strings.Join(targets, ", "))
		}
		err = errors.Join(err, readErr, os.WriteFile(strings.TrimSuffix(file, "usage")+"yaml", []byte(dump.String()), 0o600))
	}
	return err
}

var commands = scripts.Commands{"settles": settles}

// settles ARGS runs vpactl rightsize ARGS --write, and then again, which must change nothing. It leaves the first run's output.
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
