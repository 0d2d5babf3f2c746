// Command vpactl applies the VPAs that vpagen renders, keeps them as applied, and reads their recommendations.
package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
)

func main() {
	cli.Main(func(ctx context.Context) int { return cli.Run(ctx, rootCommand()) })
}

func rootCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vpactl",
		Short: "Apply rendered VPAs, keep them as applied, and bring their recommendations home",
		Long: `Apply rendered VPAs, keep them as applied, and bring their recommendations home.

Every command takes the flags below, and kubectl's other connection flags, such as --request-timeout.`,
		Example: "  vpagen render apps/ -o rendered.yaml && vpactl apply -f rendered.yaml --inventory shop",
		Args:    cli.NoCommand,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	connection := addConnectionFlags(cmd)
	for _, command := range commands {
		cmd.AddCommand(command(connection))
	}
	return cmd
}

var commands = []func(*connection) *cobra.Command{
	applyCommand, diffCommand, listCommand, deleteCommand, pauseCommand, resumeCommand, watchCommand,
	reportCommand, rightsizeCommand,
}
