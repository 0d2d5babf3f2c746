package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report"
)

// reportGCPercent trades a little CPU for memory, since all of a cluster stays in it to the end.
const reportGCPercent = 50

func reportCommand(connection *connection) *cobra.Command {
	flags := snapshotFlags{connection: connection}
	var format string
	var questions report.Questions
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Compare requests with recommendations, and list the VPAs that are not working",
		Example: `  vpactl report -n shop
  vpactl report -A --by team
  vpactl report -n shop --ready-for balanced
  vpactl report -A -o html > report.html
  vpactl report --from examples/report/cluster.yaml --as-of 2026-12-26`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cli.SetGCPercent(reportGCPercent)
			snapshot, err := readForReport(cmd, &flags)
			if err != nil {
				return err
			}
			if questions != (report.Questions{}) {
				if snapshot, err = snapshot.Ask(questions); err != nil {
					return cli.Usagef("%s", finding.From(err)[0].Text())
				}
			}
			return snapshot.Write(cmd.OutOrStdout(), report.Format(format))
		},
	}
	flags.addTo(cmd)
	cli.FetchFlags(cmd, &flags.source)
	cmd.Flags().StringVar(&questions.By, "by", "",
		"add totals by this `label` of each workload, or else of its Namespace")
	cmd.Flags().StringVar(&questions.ReadyFor, "ready-for", "",
		"say which workloads can take this `profile`, and how to promote them")
	cli.ChoiceFlag(cmd, &format, "output", "o", "the format", "table", "json", "csv", "markdown", "html")
	return cmd
}

// readForReport plans for the declared clusters, if there are any, so that the report promises no more than that.
func readForReport(cmd *cobra.Command, flags *snapshotFlags) (*report.Snapshot, error) {
	config, err := source.ReadConfig(cmp.Or(flags.config, fleet.FindConfig(".")), "")
	if err != nil {
		return nil, err
	}
	defaults := func(namespace string) []string { return []string{namespace} }
	var declared []report.Cluster
	var sources *report.Sources
	switch {
	case len(config.Clusters) > 0:
		if sources, err = flags.load(cmd, nil); err != nil {
			return nil, err
		}
		declared, defaults = sources.Clusters(), sources.Namespaces
	case len(flags.clusters) > 0:
		return nil, cli.Usagef("--cluster needs a config that declares clusters; run vpagen init, or use --contexts")
	}
	snapshot, namespace, err := flags.read(cmd, declared, true, report.Scope{Namesakes: sources != nil}, defaults)
	if err == nil && config.File != "" {
		snapshot, err = snapshot.WithConfig(config)
	}
	if err != nil || sources == nil {
		return snapshot, err
	}
	options := report.RightsizeOptions{Namespace: namespace, Named: flags.names(), Threshold: decide.DefaultThreshold}
	defer cli.MuteKustomize(cmd)()
	return snapshot.WithSources(sources, options), context.Cause(cmd.Context())
}
