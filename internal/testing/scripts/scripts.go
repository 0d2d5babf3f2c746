// Package scripts has what the test scripts can use besides testscript's own commands.
package scripts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

type script = *testscript.TestScript

// Commands are those of a script, by name.
type Commands = map[string]func(script, bool, []string)

// With returns the common commands, and some more.
func With(more Commands) Commands {
	all := Commands{
		"exits":        exitsWith,
		"example":      Command(1, copyExample),
		"replace":      Command(3, replace),
		"append":       Command(2, appendFile),
		"setenv":       Command(1, setFromStdout),
		"snapshot":     Command(1, snapshot),
		"vpas":         Command(1, summarize),
		"same-objects": Command(2, sameObjects),
	}
	maps.Copy(all, more)
	return all
}

// Command adapts a function that takes a fixed number of arguments. A script expects its error with "!".
// A wrong number of arguments is fatal either way.
func Command(arguments int, run func(script, []string) error) func(script, bool, []string) {
	return func(ts script, negated bool, args []string) {
		if len(args) != arguments {
			ts.Fatalf("want %d arguments", arguments)
		}
		err := run(ts, args)
		switch {
		case err != nil && !negated:
			ts.Fatalf("%v", err)
		case err == nil && negated:
			ts.Fatalf("unexpected success")
		}
	}
}

// example NAME copies a folder of examples to the current one.
func copyExample(ts script, args []string) error {
	return os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join(testtools.Root(), "examples", args[0])))
}

// replace FILE OLD NEW edits a file, which must hold OLD. In both, \n is a line break.
func replace(ts script, args []string) error {
	unescape := strings.NewReplacer(`\n`, "\n").Replace
	text := ts.ReadFile(args[0])
	old := unescape(args[1])
	if !strings.Contains(text, old) {
		return fmt.Errorf("%q is not in %s", old, args[0])
	}
	return os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, unescape(args[2]), 1)), 0o644)
}

// append FILE OTHER adds one file's text to another's.
func appendFile(ts script, args []string) error {
	return os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+ts.ReadFile(args[1])), 0o644)
}

// setenv NAME keeps the last command's stdout in a variable.
func setFromStdout(ts script, args []string) error {
	ts.Setenv(args[0], ts.ReadFile("stdout"))
	return nil
}

// snapshot FOLDER prints the name and the text of every file.
func snapshot(ts script, args []string) error {
	return fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = fmt.Fprintf(ts.Stdout(), "== %s\n%s", path, ts.ReadFile(filepath.Join(args[0], path)))
		}
		return err
	})
}

// Objects reads a stream as Kubernetes' own tools do, and sorts it.
func Objects(ts script, text string) (all []unstructured.Unstructured) {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		ts.Check(err)
		switch {
		case object == nil:
		case object.IsList():
			list, err := object.ToList()
			ts.Check(err)
			all = append(all, list.Items...)
		default:
			all = append(all, *object)
		}
	}
	slices.SortFunc(all, func(a, b unstructured.Unstructured) int {
		return cmp.Or(
			cmp.Compare(a.GetKind(), b.GetKind()),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()),
			cmp.Compare(a.GetName(), b.GetName()),
		)
	})
	return all
}

// same-objects FILE FILE compares two streams, whatever their order and style.
func sameObjects(ts script, args []string) error {
	if diff := gocmp.Diff(Objects(ts, ts.ReadFile(args[0])), Objects(ts, ts.ReadFile(args[1]))); diff != "" {
		return errors.New(diff)
	}
	return nil
}

// vpas FILE prints a line for each VPA: its name, target and mode, and what its policies say of resources and memory.
func summarize(ts script, args []string) error {
	var lines strings.Builder
	for _, object := range Objects(ts, ts.ReadFile(args[0])) {
		if object.GetKind() != "VerticalPodAutoscaler" {
			continue
		}
		var vpa vpav1.VerticalPodAutoscaler
		ts.Check(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &vpa, true))
		spec, target := vpa.Spec, vpa.Spec.TargetRef
		name := strings.TrimPrefix(vpa.Namespace+"/"+vpa.Name, "/")
		fmt.Fprintf(&lines, "%s %s/%s %s", name, target.Kind, target.Name, *spec.UpdatePolicy.UpdateMode)
		for _, policy := range cmp.Or(spec.ResourcePolicy, &vpav1.PodResourcePolicy{}).ContainerPolicies {
			if policy.ControlledResources != nil {
				fmt.Fprintf(&lines, " %s", *policy.ControlledResources)
			}
			if limit := policy.MaxAllowed.Memory(); !limit.IsZero() {
				fmt.Fprintf(&lines, " max=%s", limit)
			}
		}
		lines.WriteString("\n")
	}
	_, err := io.WriteString(ts.Stdout(), lines.String())
	return err
}

// exits STATUS PROGRAM ARG... runs a program, which must end with exactly that status.
func exitsWith(ts script, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARG...")
	}
	err := ts.Exec(args[1], args[2:]...)
	status := 0
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}
