package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// initializeClusters declares the clusters of a checkout. It is not done if the checkout is just one build.
func initializeClusters(cmd *cobra.Command, flags renderFlags, top, file string) (done bool, _ error) {
	bar := terminal.NewProgress(cmd.ErrOrStderr())
	discovery, err := (&fleet.Fleet{Options: flags.source, Progress: bar.Update}).Discover(cmd.Context(), top)
	bar.Clear()
	if err != nil || len(discovery.Clusters) == 0 {
		return false, err
	}
	if only := discovery.Clusters[0]; len(discovery.Clusters) == 1 && source.Canonical(only.Cluster.Paths[0]) == top &&
		only.Deployer(top) == nil {
		return false, nil
	}
	var names []string
	var unseen []finding.List
	for _, found := range discovery.Clusters {
		if places := found.Input.ConfigPlaces(); len(places) > 0 {
			return true, finding.Errorf(places[0], "this config is in use already, and a new one would replace it").
				WithFix("move it away, run vpagen init, and copy its settings into the new one")
		}
		problems := slices.DeleteFunc(append(finding.From(found.Err), found.Input.Findings...),
			func(f finding.Finding) bool {
				// The table says why a helmfile is not seen yet.
				return f.Severity != finding.Error &&
					(f.Check != checks.UnseenWorkloads.Name || found.Cluster.Environment != "")
			})
		names, unseen = append(names, found.Cluster.Name), append(unseen, problems.Sorted())
	}
	declaration := discovery.Declaration(top, flags.source)
	if err := change.Create(cmd.Context(), file, []byte(emptyConfig(top)+observeAll+declaration)); err != nil {
		return true, err
	}
	w, problems := cmd.OutOrStdout(), fleet.Merge(names, unseen)
	if err := printClusters(w, discovery, unseen); err != nil {
		return true, err
	}
	printUnseen(w, problems)
	if n := len(discovery.PassedBy); n > 0 {
		printLine(w, "\nNo cluster deploys these builds. Add each to a cluster's paths, or to exclude:")
		printFirst(w, discovery.PassedBy)
	}
	printLine(w, "\nWrote %s. It gives every workload a VPA that only recommends.\n\nNext:", file)
	if strings.Contains(declaration, " # ") {
		printLine(w, "  Fill in the keys that are comments there: Git does not have them.")
	}
	printLine(w, "  vpagen render            # writes each cluster's VPAs; commit them")
	printLine(w, "  vpagen render --check    # in CI")
	printDeployers(w, top, discovery.Clusters)
	if problems.Failed() {
		return true, errWrittenWithErrors
	}
	return true, nil
}

// printLine escapes what the arguments hold of control characters.
func printLine(w io.Writer, format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = finding.Printable(text)
	}
	output.Printf(w, format+"\n", args...)
}

// printFirst keeps a long list to a screen.
func printFirst(w io.Writer, lines []string) {
	const most = 10
	for _, line := range lines[:min(len(lines), most)] {
		printLine(w, "  %s", line)
	}
	if len(lines) > most {
		printLine(w, "  and %s more", fmt.Sprint(len(lines)-most))
	}
}

func printUnseen(w io.Writer, problems finding.List) {
	problems = slices.Clone(problems)
	slices.SortStableFunc(problems, func(a, b finding.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	if len(problems) > 0 {
		printLine(w, "\nNot seen; vpagen check lists it all:")
		printFirst(w, problems.Folded())
	}
}

func printClusters(w io.Writer, discovery fleet.Discovery, unseen []finding.List) error {
	rows := [][]string{{"CLUSTER", "PATHS", "WORKLOADS", "NOT SEEN"}}
	for i, found := range discovery.Clusters {
		paths := found.Cluster.Paths[0]
		if more := len(found.Cluster.Paths) - 1; more > 0 {
			paths += fmt.Sprintf(" and %d more", more)
		}
		hiding := map[finding.Ref]bool{}
		for _, f := range unseen[i] {
			hiding[f.Object] = true
		}
		seen := fmt.Sprint(len(fleet.Workloads(found.Input)))
		hidden := output.Count(len(hiding), "deployer")
		if found.Cluster.Environment != "" {
			seen, hidden = "?", "a helmfile is run only once it is declared"
		}
		rows = append(rows, []string{found.Cluster.Name, paths, seen, hidden})
	}
	return output.WriteTable(w, rows)
}

func printDeployers(w io.Writer, top string, clusters []fleet.Found) {
	for _, found := range clusters {
		c := found.Cluster
		if c.Output == "" || found.DeploysOutput {
			continue
		}
		deployer := found.Deployer(top)
		if deployer == nil {
			printLine(w, "  vpactl apply -f %s --inventory %s --context %s",
				shellWord(c.Output), inventoryNameFor(c.Name), shellWord(c.Name))
			continue
		}
		where := "Apply it once to that cluster's Argo CD; shared templates would send it to the others."
		if yaml.Text(deployer, "kind") == kube.FluxKustomizationKind.Kind {
			where = "Add it to " + c.Paths[0] + ", and to the kustomization if there is one."
		} else if len(c.Values) == 0 {
			where = "Apply it to that cluster's Argo CD, or add it to its Applications."
		}
		text, _ := yaml.Encode(deployer) // it holds only texts
		printLine(w, "---\n# This applies the VPAs of %s last. %s", c.Name, where)
		output.Printf(w, "%s", text)
	}
}
