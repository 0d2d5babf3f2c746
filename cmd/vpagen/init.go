package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/argocd"
)

func initCommand() *cobra.Command {
	var flags renderFlags
	cmd := &cobra.Command{
		Use:   "init [PATH]",
		Short: "Write a first vpagen.yaml, and say what to run next",
		Long: `At the top of a checkout, find its clusters and declare them in a vpagen.yaml.
In any other folder, write one for that folder alone. It only observes, and
nothing is overwritten. Say what was seen, what was not, and what is left to do.`,
		Example: `  vpagen init
  vpagen init charts/shop --release shop -n shop`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return initialize(cmd, flags, ".")
			}
			return initialize(cmd, flags, args[0])
		},
	}
	cli.ChartSourceFlags(cmd, &flags.source)
	flags.addNamespace(cmd)
	return cmd
}

// emptyConfig starts the config of a folder. It has a mark for each host that would take it for a manifest.
func emptyConfig(folder string) string {
	return fmt.Sprintf(configHead, filepath.Base(source.Canonical(folder)))
}

const configHead = `# ` + argocd.SkipMarker + `
# That line keeps Argo CD from deploying this file, and the annotation keeps Flux and kustomize from it.
apiVersion: vpagen.dev/v1
kind: VPAProfiles
metadata:
  name: %q
  annotations:
    config.kubernetes.io/local-config: "true"
`

const observeAll = `rules:
# Every workload gets a VPA that only recommends, and changes no pod.
- profile: observe
`

const nameAFolder = "name the folder of a cluster, an overlay or a chart"

const expandSetting = "# Follow Flux and Argo CD to the workloads that they deploy.\nexpand: true\n"

func initialize(cmd *cobra.Command, flags renderFlags, folder string) error {
	disk, file := &source.Disk{}, filepath.Join(folder, source.ConfigFile)
	explainIt := "see what it does with vpagen explain " + shellWord(folder)
	switch {
	case !disk.IsDir(folder):
		return finding.Errorf(finding.Position{File: folder}, "this is no folder").WithFix(nameAFolder)
	case disk.Has(file):
		return finding.Errorf(finding.Position{File: file}, "this config exists already").WithFix(explainIt)
	case configAbove(file) != "":
		return finding.Errorf(finding.Position{File: configAbove(file)},
			"this config covers %s already, and a render of its folder would refuse a second one", folder).
			WithFix("add a rule to it instead")
	}
	isChart := len(flags.source.Values) > 0 || flags.source.Release != ""
	if top := source.Canonical(folder); top == source.CheckoutOf(folder) && !isChart {
		if done, err := initializeClusters(cmd, flags, top, file); done || err != nil {
			return err
		}
	}
	flags.source.Expand = new(true)
	input, err := flags.load(cmd, flags.loader(cmd), []string{folder})
	if err != nil {
		return err
	}
	if places := input.ConfigPlaces(); len(places) > 0 {
		return finding.Errorf(places[0], "this config is in use already, and a new one would replace it").
			WithFix(explainIt)
	}
	s := newSurvey(folder, input, flags)
	if err := s.validate(); err != nil {
		output.PrintFindings(cmd.ErrOrStderr(), input.Findings.Sorted())
		return err
	}
	expand := ""
	if s.expands() {
		expand = expandSetting
	}
	text := emptyConfig(folder) + expand + observeAll
	if err := change.Create(cmd.Context(), file, []byte(text)); err != nil {
		return err
	}
	s.print(cmd.OutOrStdout(), file)
	if input.Findings.Failed() {
		return errWrittenWithErrors
	}
	return nil
}

var errWrittenWithErrors = errors.New("the config is written, but each render fails until the errors above are mended")
