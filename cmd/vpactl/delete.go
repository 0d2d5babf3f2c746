package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/applier"
)

func deleteCommand(c *connection) *cobra.Command {
	var (
		flags  runFlags
		orphan bool
	)
	cmd := &cobra.Command{
		Use:   "delete --inventory NAME",
		Short: "Prune all of an inventory's VPAs, then remove the inventory",
		Example: `  vpactl delete --inventory shop --dry-run
  vpactl delete --inventory shop --orphan`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.run(cmd, c, func(a *applier.Applier) (applier.Result, error) {
				if orphan {
					return a.Orphan(cmd.Context(), flags.options)
				}
				return a.Delete(cmd.Context(), flags.options)
			})
		},
	}
	flags.addInventory(cmd)
	flags.addWriting(cmd, "the lock")
	cmd.Flags().BoolVar(&orphan, "orphan", false, "keep the VPAs")
	return cmd
}
