package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report"
)

func reportCommand(connection *connection) *cobra.Command {
	flags := snapshotFlags{connection: connection}
	var format, configFile string
	var questions report.Questions
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Compare requests with recommendations, and list the VPAs that are not working",
		Example: `  vpactl report -n shop
  vpactl report -A --by team
  vpactl report -n shop --ready-for balanced
  vpactl report -A -o html > report.html
  vpactl report --from examples/report/cluster.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := source.ReadConfig(configFile, "")
			if err != nil {
				return err
			}
			snapshot, _, err := flags.read(cmd, func(namespace string) []string { return []string{namespace} })
			if err == nil && configFile != "" {
				snapshot, err = snapshot.WithConfig(config)
			}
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
	cmd.Flags().StringVar(&configFile, "config", "",
		"vpagen's config `file`, for its prices, rightsize policy, profiles and kinds")
	cmd.Flags().StringVar(&questions.By, "by", "",
		"add totals by this `label` of each workload, or else of its Namespace")
	cmd.Flags().StringVar(&questions.ReadyFor, "ready-for", "",
		"say which workloads can take this `profile`, and how to promote them")
	cli.ChoiceFlag(cmd, &format, "output", "o", "the format", "table", "json", "csv", "markdown", "html")
	return cmd
}
