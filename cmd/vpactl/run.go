package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// runFlags holds the flags of the commands that change VPAs.
type runFlags struct {
	options applier.Options
	output  string
}

func require(cmd *cobra.Command, flag string) {
	_ = cmd.MarkFlagRequired(flag) // fails only for a flag that does not exist
}

// inventoryName is a flag that makes a malformed name wrong usage.
type inventoryName string

func (n *inventoryName) String() string { return string(*n) }
func (*inventoryName) Type() string     { return "string" }

func (n *inventoryName) Set(text string) error {
	*n = inventoryName(text)
	return kube.CheckInventoryName(text)
}

func inventoryFlag(cmd *cobra.Command, name *string, usage string) {
	cmd.Flags().Var((*inventoryName)(name), "inventory", usage)
}

func (f *runFlags) addInventory(cmd *cobra.Command) {
	inventoryFlag(cmd, &f.options.Inventory,
		"the `name` of the ConfigMap that records the VPAs; give each repository its own")
	require(cmd, "inventory")
	f.addOutput(cmd)
}

func (f *runFlags) addOutput(cmd *cobra.Command) {
	cli.ChoiceFlag(cmd, &f.output, "output", "o", "the output format", "text", "json")
}

func (f *runFlags) addWriting(cmd *cobra.Command, waitsFor string) {
	cmd.Flags().BoolVar(&f.options.DryRun, "dry-run", false, "make every write a server-side dry run")
	cmd.Flags().DurationVar(&f.options.Timeout, "timeout", 5*time.Minute,
		"how long to wait for "+waitsFor+"; 0 is no limit")
}

func (c *connection) applier() (*applier.Applier, error) {
	config, namespace, err := c.load()
	if err != nil {
		return nil, err
	}
	return applier.New(config, namespace)
}

// run calls the applier and prints what it did, however far it came.
func (f *runFlags) run(cmd *cobra.Command, c *connection, call func(*applier.Applier) (applier.Result, error)) error {
	began := time.Now()
	bar := terminal.NewProgress(cmd.ErrOrStderr())
	f.options.Progress = bar.Update
	f.options.Waiting = func(what string) {
		bar.Clear()
		output.Printf(cmd.ErrOrStderr(), "waiting for %s\n", finding.Printable(what))
	}
	var result applier.Result
	a, err := c.applier()
	if err == nil {
		result, err = call(a)
	}
	bar.Clear()
	if err != nil && cmd.Context().Err() != nil {
		err = errors.New("interrupted; the same command will finish the work")
	}
	if f.output == "json" {
		err = cmp.Or(writeJSONResult(cmd.OutOrStdout(), result, f.options.DryRun, err), err)
	} else if err == nil || len(result.Changes) > 0 {
		printChanges(cmd.OutOrStdout(), result, f.options.DryRun, time.Since(began))
	}
	return conclude(cmd, result, err)
}

// conclude prints the warnings and failures on stderr, whatever the output format.
func conclude(cmd *cobra.Command, result applier.Result, err error) error {
	for _, warning := range result.Warnings {
		output.Printf(cmd.ErrOrStderr(), "warning: %s\n", finding.Printable(warning))
	}
	printFailures(cmd.ErrOrStderr(), result.Changes)
	if errors.Is(err, applier.ErrFailed) {
		return cli.ErrReported
	}
	return err
}
