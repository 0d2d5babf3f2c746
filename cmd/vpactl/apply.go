package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/cli"
)

// inputFlags holds the flags that apply and diff share.
type inputFlags struct {
	runFlags
	paths    []string
	prune    bool
	recreate string
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	f.addInventory(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "rendered manifests: a file, a folder, or - for stdin")
	flags.BoolVar(&f.options.Adopt, "adopt", false, "take over existing VPAs of the same names")
	flags.BoolVar(&f.prune, "prune", true, "delete the inventory's VPAs that the input no longer has")
	flags.BoolVar(&f.options.AllowEmpty, "allow-empty", false,
		"accept an input with no objects, or one that empties the inventory")
	flags.BoolVar(&f.options.AllowMassPrune, "allow-mass-prune", false,
		"accept a prune of more than 10 VPAs that is more than half the inventory")
	flags.Func("max-prune", "refuse to prune more than `N` VPAs (default: no limit)", func(text string) error {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 0 {
			return errors.New("use a whole number, 0 or more")
		}
		f.options.MaxPrune = &limit
		return nil
	})
	flags.BoolVar(&f.options.All, "all", false, "apply the input's other objects too; they are never pruned")
	cli.ChoiceFlag(cmd, &f.recreate, "recreate", "", "what may be recreated when a change is refused as immutable",
		string(applier.RecreateVPAs), string(applier.RecreateAll), string(applier.RecreateNever))
	require(cmd, "filename")
}

func (f *inputFlags) source(cmd *cobra.Command) applier.Source {
	f.options.NoPrune = !f.prune
	f.options.Recreate = applier.Recreate(f.recreate)
	return applier.FromPaths(cmd.InOrStdin(), f.paths...)
}

func applyCommand(c *connection) *cobra.Command {
	var flags inputFlags
	cmd := &cobra.Command{
		Use:   "apply -f PATH --inventory NAME",
		Short: "Apply the managed VPAs in rendered manifests, and prune those that are gone",
		Example: `  vpagen render apps/ -o rendered.yaml && vpactl apply -f rendered.yaml --inventory shop --max-prune 5
  vpactl apply -f vpas.yaml --inventory shop --dry-run
  vpactl apply -f rendered/ --inventory shop --all --wait`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			source := flags.source(cmd)
			return flags.run(cmd, c, func(a *applier.Applier) (applier.Result, error) {
				defer cli.MuteKustomize(cmd)()
				return a.Apply(cmd.Context(), source, flags.options)
			})
		},
	}
	flags.addTo(cmd)
	flags.addWriting(cmd, "the lock, and for recommendations")
	cmd.Flags().BoolVar(&flags.options.Wait, "wait", false, "return when each VPA has a recommendation")
	cmd.Flags().BoolVar(&flags.options.Restart, "restart", false,
		"restart the workloads whose Initial-mode VPA was created or changed, if it has half a day of history")
	return cmd
}
