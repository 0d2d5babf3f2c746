package cli

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			output.Printf(cmd.OutOrStdout(), "%s %s\n", cmd.Root().Name(), version.String())
		},
	}
}
