package main

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report"
)

type rightsizeFlags struct {
	snapshotFlags
	options        report.RightsizeOptions
	format         string
	resources      []string
	write, verbose bool
}

func rightsizeCommand(connection *connection) *cobra.Command {
	flags := rightsizeFlags{
		snapshotFlags: snapshotFlags{connection: connection},
		options:       report.RightsizeOptions{Threshold: decide.DefaultThreshold},
	}
	cmd := &cobra.Command{
		Use:   "rightsize [PATH...]",
		Short: "Carry recommendations into the source manifests",
		Long: `Carry recommendations into the source manifests and Helm values: those of the
PATHs, or with none those of the declared clusters. A size changes only on evidence
from its own cluster.

By default it prints a diff on stdout and writes nothing. What changes, and
what does not and why, goes to stderr.`,
		Example: `  vpactl rightsize
  vpactl rightsize --cluster prod --write -o markdown
  vpactl rightsize -l team=shop --write
  vpactl rightsize apps/ --write
  vpactl rightsize overlays/prod --patch overlays/prod/requests.yaml
  vpactl rightsize clusters/eu clusters/us --expand --contexts eu=admin@eu,us=admin@us
  vpactl rightsize examples/shop --from examples/report/cluster.yaml --as-of 2026-12-26`,
		RunE: flags.run,
	}
	flags.addTo(cmd)
	cli.SourceFlags(cmd, &flags.source)
	cmd.Flags().BoolVar(&flags.write, "write", false, "edit the files in place")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "say of each container how its figures came about")
	cmd.Flags().StringVar(&flags.options.Patch, "patch", "",
		"write a kustomize patch to this `file`, and leave the sources alone")
	cmd.Flags().Var((*percentage)(&flags.options.Threshold), "threshold",
		"skip a change smaller than this share of the request")
	cmd.Flags().BoolVar(&flags.options.AllowLowConfidence, "allow-low-confidence", false,
		"also act on little history, on old data, and with no peak in view")
	cmd.Flags().StringVarP(&flags.options.Selector, "selector", "l", "",
		"change only the workloads with these `labels`, their own or their Namespace's")
	cmd.Flags().StringSliceVar(&flags.resources, "resources", nil, "size only `cpu` or only memory")
	cli.ChoiceFlag(cmd, &flags.format, "output", "o", "what goes to stdout", "diff", "markdown", "json")
	cmd.MarkFlagsMutuallyExclusive("write", "patch")
	return cmd
}

func (f *rightsizeFlags) run(cmd *cobra.Command, paths []string) error {
	switch piped := slices.Contains(paths, "-"); {
	case piped && slices.ContainsFunc(f.from, func(text string) bool {
		return text == "-" || strings.HasSuffix(text, "=-")
	}):
		return cli.Usagef("stdin cannot hold both the sources and the dump; put one in a file")
	case f.options.Patch == "-":
		return cli.Usagef("a patch is updated from run to run, and cannot go to stdout; " +
			"give --patch the name of a file")
	case piped && f.options.Patch == "":
		return cli.Usagef("stdin cannot be edited; name files, or use --patch")
	}
	if _, err := labels.Parse(f.options.Selector); err != nil {
		return cli.Usagef("--selector: %v; write it as kubectl takes it, as in team=shop", err)
	}
	if err := f.chooseResource(); err != nil {
		return err
	}
	sources, err := f.load(cmd, paths)
	if errors.Is(err, fleet.ErrNoClusters) {
		return cli.Usagef("%v", err)
	}
	if err != nil {
		return err
	}
	snapshot, namespace, err := f.read(cmd, sources.Clusters(), len(paths) == 0, report.Scope{Namesakes: true},
		sources.Namespaces)
	if err != nil {
		return err
	}
	f.options.Namespace, f.options.Named = namespace, f.names()
	restore := cli.MuteKustomize(cmd)
	plan, err := snapshot.Rightsize(sources, f.options)
	restore()
	if err != nil {
		return err
	}
	if f.saves() {
		if err := plan.Save(); err != nil {
			return err
		}
	}
	return f.print(cmd, plan)
}

func (f *rightsizeFlags) saves() bool { return f.write || f.options.Patch != "" }

func (f *rightsizeFlags) print(cmd *cobra.Command, plan *report.Plan) error {
	var err error
	switch {
	case f.format != "diff":
		err = plan.Write(cmd.OutOrStdout(), report.Format(f.format))
	case !f.saves() || cmd.Flags().Changed("output"):
		err = plan.Diff(cmd.OutOrStdout())
	}
	if err != nil {
		return err
	}
	explain := plan.Explain
	if f.verbose {
		explain = plan.ExplainAll
	}
	if err := explain(cmd.ErrOrStderr()); err != nil {
		return err
	}
	switch {
	case plan.Empty():
	case f.write:
		output.Printf(cmd.ErrOrStderr(), "The files were written.\n")
	case f.options.Patch != "":
		output.Printf(cmd.ErrOrStderr(), "The patch was written; list it under patches in the kustomization.\n")
	default:
		output.Printf(cmd.ErrOrStderr(), "Nothing was written; add --write to edit the files.\n")
	}
	return nil
}

func (f *rightsizeFlags) chooseResource() error {
	for _, name := range f.resources {
		if name != "cpu" && name != "memory" {
			return cli.Usagef("--resources: unknown resource %.40q; use cpu or memory", name)
		}
	}
	if names := unique(f.resources); len(names) == 1 {
		f.options.Resource = names[0]
	}
	return nil
}

// percentage is a flag such as 10%.
type percentage float64

func (p *percentage) String() string { return strconv.FormatFloat(float64(*p), 'f', -1, 64) + "%" }
func (p *percentage) Type() string   { return "percent" }

func (p *percentage) Set(text string) error {
	number, hasSign := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	// A bare 0.1 could mean a tenth, or a tenth of a percent.
	if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) || !hasSign && value != 0 {
		return errors.New("write a percentage, like 10% or 2.5%")
	}
	*p = percentage(value)
	return nil
}
