package main

import (
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
)

// explanation is the JSON output of explain.
type explanation struct {
	Workloads []explained `json:"workloads"`
}

type explained struct {
	Cluster string `json:"cluster,omitempty"`
	fn.Decision
}

func explainCommand() *cobra.Command {
	flags := renderFlags{explain: true}
	var format string
	cmd := &cobra.Command{
		Use:     "explain [PATH...]",
		Short:   "Show each workload's profile, why it has it, and where each setting came from",
		Example: "  vpagen explain apps/web.yaml --config vpagen.yaml",
		RunE: func(cmd *cobra.Command, paths []string) error {
			all := flags.render(cmd, paths)
			decisions := []explained{}
			for _, r := range all {
				for _, d := range r.Decisions {
					decisions = append(decisions, explained{r.cluster.Name, d})
				}
			}
			write := writeDecisions
			if format == "json" {
				write = func(w io.Writer, decisions []explained) error {
					return output.WriteJSON(w, explanation{decisions})
				}
			}
			if err := write(cmd.OutOrStdout(), decisions); err != nil {
				return err
			}
			return report(cmd, all.merged())
		},
	}
	flags.addTo(cmd)
	flags.addClusters(cmd)
	cli.ChoiceFlag(cmd, &format, "format", "", "the output format", "text", "json")
	return cmd
}

func writeDecisions(w io.Writer, decisions []explained) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, d := range decisions {
		if i > 0 {
			output.Printf(table, "\n")
		}
		name := d.Workload.String()
		if d.Cluster != "" {
			name += " in " + finding.Printable(d.Cluster)
		}
		output.Printf(table, "%s (%s)\n", name, finding.Position{File: finding.Printable(d.File), Line: d.Line})
		for _, step := range d.Chain {
			deployer := fn.Ref{Kind: step.Kind, Namespace: step.Namespace, Name: step.Name}
			output.Printf(table, "  via %s (%s)\n", deployer, finding.Printable(step.String()))
		}
		switch {
		case d.Failed:
			output.Printf(table, "  no VPA: it has an error\n")
		case d.VPA == nil:
			output.Printf(table, "  no VPA: %s\n", finding.Printable(d.Reason))
		default:
			output.Printf(table, "  profile\t%s\t%s\n", d.Profile, finding.Printable(d.Reason))
		}
		for _, setting := range d.Settings {
			output.Printf(table, "  %s\t%s\t%s\n",
				finding.Printable(setting.Path), finding.Printable(setting.Value), finding.Printable(setting.Origin))
		}
	}
	return table.Flush()
}
