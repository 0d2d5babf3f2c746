package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report"
)

func reportCommand(connection *connection) *cobra.Command {
	flags := snapshotFlags{connection: connection}
	var format, configFile string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Compare requests with recommendations, and list the VPAs that are not working",
		Example: `  vpactl report -n shop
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
			return snapshot.Write(cmd.OutOrStdout(), report.Format(format))
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&configFile, "config", "", "vpagen's config `file`, whose kinds say where a custom workload has its pod template")
	cli.ChoiceFlag(cmd, &format, "output", "o", "the format", "table", "json", "csv", "markdown", "html")
	return cmd
}
