package main

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/importer"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

func importCommand() *cobra.Command {
	var (
		flags renderFlags
		write bool
	)
	cmd := &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Print a config that renders the hand-written VPAs",
		Long: `Print a config that renders the hand-written VPAs under their own names, with as
few profiles as that takes. A PATH may also be the output of kubectl get vpa -o yaml.
What cannot be taken is listed on stderr, with the reason.`,
		Example: `  vpagen import apps/
  vpagen import apps/ --write
  kubectl get vpa -A -o yaml | vpagen import`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return importVPAs(cmd, flags, defaultPaths(cmd, paths), write)
		},
	}
	cmd.Flags().StringVar(&flags.config, "config", "",
		"the config `file` to add to (default: the one in the input, or the folder's vpagen.yaml)")
	flags.addNamespace(cmd)
	cli.SourceFlags(cmd, &flags.source)
	cmd.Flags().BoolVar(&write, "write", false,
		"write the config, and remove the VPAs from their files and kustomizations")
	return cmd
}

func importVPAs(cmd *cobra.Command, flags renderFlags, paths []string, write bool) (err error) {
	var stdin []byte
	if slices.Contains(paths, "-") {
		if stdin, err = readStdin(cmd); err != nil {
			return err
		}
	}
	file := cmp.Or(flags.config, filepath.Join(commonFolder(paths), source.ConfigFile))
	if above := configAbove(file); flags.config == "" && write && above != "" {
		return finding.Errorf(finding.Position{File: above},
			"this config is above the paths, and a render of its folder would refuse a second one").
			WithFix("import that folder, or name a file with --config")
	}
	plan, err := importer.Importer{
		Paths: paths, Namespace: flags.source.Namespace, Remove: write,
		ConfigFile: file, NamesConfig: flags.config != "", NewConfig: []byte(emptyConfig(filepath.Dir(file))),
		Context: cmd.Context(),
		Survey: func() (*fleet.Checkout, error) {
			config := flags.config
			if text, _ := (&source.Disk{}).ReadFile(config); len(text) == 0 {
				config = "" // it is yet to be written
			}
			around, err := fleet.Around(paths, config, nil, flags.source)
			if err != nil {
				return nil, err
			}
			around.Stdin = stdin
			return around.Survey(cmd.Context(), paths)
		},
		Load: func(drafts source.Drafts) (*source.Input, error) {
			loader := flags.loader(cmd)
			loader.Stdin = bytes.NewBuffer(slices.Clone(stdin))
			loader.Drafts = drafts
			return flags.load(cmd, loader, slices.DeleteFunc(slices.Clone(paths), drafts.Deletes))
		},
	}.Plan()
	if err != nil {
		return err
	}
	output.PrintFindings(cmd.ErrOrStderr(), slices.Concat(plan.Unseen, plan.Notes, plan.LeftOut))
	if !write && plan.Taken > 0 {
		if _, err := cmd.OutOrStdout().Write(plan.Config); err != nil {
			return err
		}
	}
	if err := plan.Edits.Save(cmd.Context(), plan.ConfigFile); err != nil {
		return err
	}
	for _, path := range plan.Edits.Paths() {
		verb := "wrote"
		if plan.Edits.Deletes(path) {
			verb = "deleted"
		}
		output.Printf(cmd.OutOrStdout(), "%-7s %s\n", verb, finding.Printable(path))
	}
	printImportSummary(cmd, plan, flags, write)
	return nil
}

func printImportSummary(cmd *cobra.Command, plan *importer.Plan, flags renderFlags, write bool) {
	w := cmd.ErrOrStderr()
	if plan.Taken+len(plan.LeftOut) == 0 {
		output.Printf(w, "The input has no hand-written VPA.\n")
		return
	}
	output.Printf(w, "%s in %s, %d left out\n",
		output.Count(plan.Taken, "VPA"), output.Count(len(plan.Profiles), "profile"), len(plan.LeftOut))
	if plan.Taken == 0 || !write {
		return
	}
	words := []string{"vpagen", "render"}
	for _, path := range plan.Sources {
		words = append(words, shellWord(path))
	}
	command := strings.Join(words, " ")
	if len(plan.Sources) == 0 {
		command += " PATH-OF-THE-WORKLOADS"
	}
	command += " --config " + shellWord(plan.ConfigFile) + sourceFlags(flags.source)
	if flags.source.Expands() {
		command += " --expand"
	}
	output.Printf(w, "Whatever deployed these VPAs will now prune them, unless it deploys the output of:\n  %s\n"+
		"To keep them with vpactl instead, give that output to vpactl apply --adopt before you merge.\n",
		finding.Printable(command))
}

// configAbove returns the config of a folder above a new one's, in the same checkout, or "".
// A kustomization's folder does not count: its build reads no config below it.
func configAbove(file string) string {
	disk, folder := &source.Disk{}, filepath.Dir(file)
	if disk.Has(file) {
		return ""
	}
	top := source.CheckoutOf(folder)
	for source.Canonical(folder) != top && source.Contains(top, folder) {
		folder = filepath.Join(folder, "..")
		above := filepath.Join(folder, source.ConfigFile)
		if disk.Has(above) && kustomize.FileIn(disk, folder) == "" {
			return above
		}
	}
	return ""
}

// commonFolder returns the nearest folder that holds all the paths. Stdin counts as the current one.
func commonFolder(paths []string) string {
	folder := paths[0]
	if !(&source.Disk{}).IsDir(folder) {
		folder = filepath.Dir(folder)
	}
	for slices.ContainsFunc(paths, func(path string) bool { return !source.Contains(folder, path) }) {
		folder = filepath.Join(folder, "..")
	}
	return folder
}
