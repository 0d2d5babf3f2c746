package recommend

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/vpagen/vpagen/internal/rightsize"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testdump"
)

var commands = scripts.Commands{"deploy": deploy, "plans": plans, "settles": settles}

// mirrors are those of every script, by their folders in it.
var mirrors = map[string]string{"app": "charts/app", "flux-system": ".", "https://git.example.com/fleet": "."}

// deploy NAME PATH... writes the dump NAME.yaml of a cluster that runs the paths as they now are, by default in the
// namespace shop. NAME.usage has a line for each VPA, with the workload and its containers' targets.
// With --pods, each Deployment has one, and no VPA changes it.
//
//	Deployment shop/web app=200m/300Mi proxy=30m/40Mi
func deploy(ts *testscript.TestScript, _ bool, args []string) {
	options := builders.Options{Expand: new(true), Offline: true, Mirrors: map[string]string{}}
	flags := pflag.NewFlagSet("deploy", pflag.ContinueOnError)
	flags.StringArrayVar(&options.Values, "values", nil, "")
	flags.StringVar(&options.Release, "release", "", "")
	flags.StringVarP(&options.Namespace, "namespace", "n", "shop", "")
	hasPods := flags.Bool("pods", false, "")
	ts.Check(flags.Parse(args[1:]))
	for name, folder := range mirrors {
		options.Mirrors[name] = ts.MkAbs(folder)
	}
	for i, file := range options.Values {
		options.Values[i] = ts.MkAbs(file)
	}
	var dump strings.Builder
	for _, path := range flags.Args() {
		workloads, err := testdump.Workloads(options, ts.MkAbs(path))
		ts.Check(err)
		dump.WriteString(workloads)
		if *hasPods {
			dump.WriteString(testdump.Pods(workloads))
		}
	}
	for line := range strings.Lines(ts.ReadFile(args[0] + ".usage")) {
		words := strings.Fields(line)
		namespace, name, _ := strings.Cut(words[1], "/")
		v := testdump.VPA{Kind: words[0], Namespace: namespace, Name: name}
		if *hasPods {
			v.Mode = "Off"
		}
		for _, word := range words[2:] {
			parts := strings.FieldsFunc(word, func(r rune) bool { return r == '=' || r == '/' })
			v.Containers = append(v.Containers, testdump.Container{Name: parts[0], CPU: parts[1], Memory: parts[2]})
		}
		dump.WriteString(v.String())
	}
	ts.Check(writeFile(ts.MkAbs(args[0]+".yaml"), dump.String()))
}

func runPlan(ts *testscript.TestScript, args []string) (plan rightsize.Plan, stderr string) {
	args = append([]string{"rightsize", "--offline", "--as-of", testdump.Date, "-o", "json", "-v"}, args...)
	for name, folder := range mirrors {
		args = append(args, "--mirror", name+"="+folder)
	}
	ts.Check(ts.Exec("vpactl", args...))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &plan))
	return plan, ts.ReadFile("stderr")
}

// show prints a line for each outcome: the workload, the container, the resource, and the new request or the code.
// A change has a second line, with its file, and one for each target of a scaler.
func show(ts *testscript.TestScript, plan rightsize.Plan, stderr string) {
	var lines strings.Builder
	for _, o := range plan.Changes {
		fmt.Fprintln(&lines, o.Workload, o.Container, o.Resource, o.Request.To)
		fmt.Fprintln(&lines, o.Workload, o.Container, o.Resource, "in", o.Step().File)
		for _, r := range o.HPA {
			fmt.Fprintln(&lines,
				strings.TrimSpace(fmt.Sprintln(o.Workload, o.Container, o.Resource, "target", r.To, r.File)))
		}
	}
	for _, o := range plan.Skipped {
		fmt.Fprintln(&lines, strings.Join(strings.Fields(fmt.Sprintln(o.Workload, o.Container, o.Resource, o.Code)),
			" "))
	}
	_, err := fmt.Fprint(ts.Stdout(), lines.String())
	ts.Check(err)
	_, err = fmt.Fprint(ts.Stderr(), stderr)
	ts.Check(err)
}

// plans ARGS runs vpactl rightsize ARGS, and shows the outcomes.
func plans(ts *testscript.TestScript, _ bool, args []string) {
	plan, stderr := runPlan(ts, args)
	show(ts, plan, stderr)
}

// settles is plans with --write. A second run must change nothing.
func settles(ts *testscript.TestScript, _ bool, args []string) {
	args = append([]string{"--write"}, args...)
	plan, stderr := runPlan(ts, args)
	if second, said := runPlan(ts, args); len(second.Files) > 0 {
		ts.Fatalf("after\n%s\na second run says\n%s", stderr, said)
	}
	show(ts, plan, stderr)
}
