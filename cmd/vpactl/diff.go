package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
)

func diffCommand(c *connection) *cobra.Command {
	var flags inputFlags
	cmd := &cobra.Command{
		Use:   "diff -f PATH --inventory NAME",
		Short: "Show what apply would change",
		Long: `Show what apply would change, as a unified diff. The exit status is 0 for no
change, 1 for changes, and 2 if diff could not run or apply would be refused.`,
		Example: "  vpagen render apps/ -o rendered.yaml && vpactl diff -f rendered.yaml --inventory shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			changed, err := diff(cmd, c, &flags)
			switch {
			case errors.Is(err, cli.ErrReported):
				return cli.Exit{Status: cli.StatusUsage}
			case err != nil:
				return cli.Exit{Status: cli.StatusUsage, Err: err}
			case changed:
				return cli.ErrReported
			}
			return nil
		},
	}
	flags.addTo(cmd)
	return cmd
}

func diff(cmd *cobra.Command, c *connection, flags *inputFlags) (changed bool, err error) {
	a, err := c.applier()
	if err != nil {
		return false, err
	}
	source := flags.source(cmd)
	restore := cli.MuteKustomize(cmd)
	result, err := a.Diff(cmd.Context(), source, flags.options)
	restore()
	out := cmd.OutOrStdout()
	painter := terminal.PainterFor(out)
	for _, change := range result.Changes {
		changed = changed || change.Before != change.After
		if flags.output != "json" {
			path := strings.ReplaceAll(change.Kind+"/"+change.Namespace+"/"+change.Name, "//", "/")
			text := painter.Diff("live/"+path, string(change.Action)+"/"+path, change.Before, change.After, nil)
			output.Printf(out, "%s", text)
		}
	}
	if flags.output == "json" {
		err = cmp.Or(writeJSONResult(out, result, true, err), err)
	}
	return changed, conclude(cmd, result, err)
}
