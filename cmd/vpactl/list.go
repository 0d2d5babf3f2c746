package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/cli/output"
)

// The outputs of list -o json.
type (
	inventoryList struct {
		Inventories []applier.Inventory `json:"inventories"`
	}
	memberList struct {
		VPAs []applier.Member `json:"vpas"`
	}
)

func listCommand(c *connection) *cobra.Command {
	var (
		flags         runFlags
		allNamespaces bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the inventories, or the VPAs of one",
		Example: `  vpactl list -A
  vpactl list --inventory shop`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := c.applier()
			if err != nil {
				return err
			}
			if flags.options.Inventory != "" {
				return listMembers(cmd, a, flags)
			}
			return listInventories(cmd, a, flags, allNamespaces)
		},
	}
	flags.addOutput(cmd)
	inventoryFlag(cmd, &flags.options.Inventory, "list the VPAs of the inventory of this `name`")
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "list the inventories of every namespace")
	cmd.MarkFlagsMutuallyExclusive("inventory", "all-namespaces")
	return cmd
}

func listInventories(cmd *cobra.Command, a *applier.Applier, flags runFlags, allNamespaces bool) error {
	inventories, err := a.Inventories(cmd.Context(), allNamespaces)
	switch {
	case err != nil:
		return err
	case flags.output == "json":
		return output.WriteJSON(cmd.OutOrStdout(), inventoryList{inventories})
	case len(inventories) == 0:
		output.Printf(cmd.ErrOrStderr(), "no inventories here; -A looks in every namespace\n")
		return nil
	}
	rows := [][]string{{"NAMESPACE", "NAME", "WRITER", "VPAS", "STATE"}}
	for _, i := range inventories {
		state := cmp.Or(i.Problem, "ready")
		if i.LockedBy != "" {
			state = "locked by " + i.LockedBy
		}
		rows = append(rows, []string{i.Namespace, i.Name, cmp.Or(i.Writer, "-"), strconv.Itoa(i.VPAs), state})
	}
	return output.WriteTable(cmd.OutOrStdout(), rows)
}

func listMembers(cmd *cobra.Command, a *applier.Applier, flags runFlags) error {
	members, err := a.Members(cmd.Context(), flags.options.Inventory)
	if err != nil {
		return err
	}
	if flags.output == "json" {
		return output.WriteJSON(cmd.OutOrStdout(), memberList{members})
	}
	rows := [][]string{{"NAMESPACE", "NAME", "TARGET", "PROFILE", "MODE", "STATE"}}
	for _, m := range members {
		if m.Detail != "" && m.State != "paused" {
			m.State += ": " + m.Detail
		}
		target := m.TargetKind + "/" + m.TargetName
		rows = append(rows, []string{m.Namespace, m.Name, target, m.Profile, m.Mode, m.State})
	}
	return output.WriteTable(cmd.OutOrStdout(), rows)
}
