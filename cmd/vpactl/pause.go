package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/cli"
)

func pauseCommand(c *connection) *cobra.Command {
	const short = "Turn a workload's VPA Off at once, and hold it there where that can be done"
	return workloadCommand(c, "pause", short, (*applier.Applier).Pause)
}

func resumeCommand(c *connection) *cobra.Command {
	return workloadCommand(c, "resume", "Return a paused VPA to its mode", (*applier.Applier).Resume)
}

type workloadVerb func(a *applier.Applier, ctx context.Context, kind, name string) (applier.Result, error)

func workloadCommand(c *connection, verb, short string, call workloadVerb) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:     verb + " KIND/NAME",
		Short:   short,
		Example: "  vpactl " + verb + " deployment/checkout -n shop",
		RunE: func(cmd *cobra.Command, args []string) error {
			parts := strings.Split(strings.Join(args, "/"), "/")
			if len(parts) != 2 || parts[0] == "" || parts[1] == "" {
				return cli.Usagef("name one workload, as in deployment/checkout")
			}
			return flags.run(cmd, c, func(a *applier.Applier) (applier.Result, error) {
				return call(a, cmd.Context(), parts[0], parts[1])
			})
		},
	}
	flags.addOutput(cmd)
	return cmd
}
