package main

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/stream"
)

func renderCommand() *cobra.Command {
	var (
		flags renderFlags
		check bool
	)
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Write each cluster's VPAs, or print manifests with theirs",
		Long: `With no PATH, write the VPAs of each cluster that the config declares to its output.
If it declares none, render what is piped in, or else the current folder.

With a PATH, print its manifests with their VPAs. A PATH is a file, a folder, or - for stdin.
A folder with a kustomization, or a chart, is built.`,
		Example: `  vpagen render
  vpagen render --check
  vpagen render --cluster prod -o -
  vpagen render apps/
  vpagen render overlays/prod --only-vpas -o vpas.yaml
  vpagen render charts/shop --release shop --values prod.yaml -n shop`,
		RunE: func(cmd *cobra.Command, paths []string) error { return render(cmd, flags, paths, check) },
	}
	flags.addTo(cmd)
	flags.addOnlyVPAs(cmd)
	flags.addClusters(cmd)
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write to this `file`, or to stdout for -")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if an output file is not current")
	return cmd
}

func render(cmd *cobra.Command, flags renderFlags, paths []string, check bool) error {
	named := flags.output
	if named == "-" {
		flags.output = ""
	}
	if check && flags.output == "" && len(paths) > 0 {
		return errNothingToCheck
	}
	all := flags.render(cmd, paths)
	if len(all) > 1 && named != "" {
		return cli.Usagef("-o takes the VPAs of one cluster; choose it with --cluster")
	}
	first := all[0]
	if len(all) == 1 && (named == "-" || named == "" && first.cluster.Output == "") {
		if err := report(cmd, first.Result); err != nil {
			return err
		}
		if check {
			return errNothingToCheck
		}
		text, err := first.text(cmd.Context())
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	}
	texts, errs := make([]stream.Updated, len(all)), make([]error, len(all))
	parallel.Compute(len(all), func(i int) { texts[i], errs[i] = all[i].updated(cmd.Context(), named) })
	for i := range all {
		r := &all[i]
		if errs[i] == nil && texts[i].Text != nil {
			errs[i] = r.save(cmd, cmp.Or(named, r.cluster.Output), texts[i], check)
		}
		r.Findings = slices.Concat(r.Findings, texts[i].Warnings, finding.From(errs[i]))
	}
	return report(cmd, all.merged())
}

var errNothingToCheck = cli.Usagef("--check compares with a file; name it with -o, or as the cluster's output")

// updated returns the new text of the named file, or of the cluster's. It has none if the render failed as a whole,
// which one deployer's failure does not make it.
func (r rendering) updated(ctx context.Context, named string) (none stream.Updated, _ error) {
	path := cmp.Or(named, r.cluster.Output)
	if path == "" {
		return none, finding.Errorf(r.cluster.Position, "the cluster %s has no output", r.cluster.Name).
			WithFix("add one, or print its VPAs with --cluster " + r.cluster.Name)
	}
	// A pipe is a stream, which is all or nothing.
	info, err := os.Stat(path)
	isStream := err == nil && !info.Mode().IsRegular()
	if r.options.Config == nil || !stream.CanUpdate(r.input, r.Result) || isStream && r.Failed() {
		return none, nil
	}
	return parallel.Await(ctx, func() (stream.Updated, error) {
		return stream.Update(path, r.input, r.Result, r.options)
	})
}

// save brings a file up to date, or checks that it is.
func (r rendering) save(cmd *cobra.Command, path string, updated stream.Updated, check bool) error {
	err := context.Cause(cmd.Context())
	present, readErr := (&source.Disk{}).ReadFile(path)
	// Git may have checked the file out with other line ends.
	present = bytes.ReplaceAll(present, []byte("\r\n"), []byte("\n"))
	wanted := bytes.ReplaceAll(updated.Text, []byte("\r\n"), []byte("\n"))
	verb := "unchanged"
	switch {
	case err != nil, readErr == nil && bytes.Equal(present, wanted):
	case check && readErr != nil:
		err = finding.Errorf(finding.Position{}, "%s: %s", path, finding.From(readErr)[0].Message).WithFix(fixStale)
	case check:
		diff := terminal.PainterFor(cmd.ErrOrStderr()).
			Diff(path, "rendered", string(present), string(wanted), r.input.Secrets)
		output.Printf(cmd.ErrOrStderr(), "%s", diff)
		err = finding.Errorf(finding.Position{File: path}, "the file is stale").WithFix(fixStale)
	default:
		verb, err = "wrote", r.input.CheckReplace(path, updated.Text, r.options.OnlyVPAs)
		if err == nil {
			err = atomicfile.Write(path, updated.Text, atomicfile.Shared)
		}
	}
	if err == nil && r.cluster.Output != "" {
		output.Printf(cmd.OutOrStdout(), "%-9s %s  %s\n", verb, finding.Printable(path),
			output.Count(updated.VPAs, "VPA"))
	}
	return err
}

const fixStale = "run the same command without --check, and commit the file"
