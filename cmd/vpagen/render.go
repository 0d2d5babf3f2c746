package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/source"
)

func renderCommand() *cobra.Command {
	var (
		flags renderFlags
		check bool
	)
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Print manifests with their VPAs",
		Long: `Print manifests with their VPAs. A PATH is a file, a folder, or - for stdin.
A folder with a kustomization, or a chart, is built. With no PATH, vpagen reads what is
piped in, or else the current folder.`,
		Example: `  vpagen render apps/
  vpagen render overlays/prod --only-vpas -o vpas.yaml
  vpagen render overlays/prod --only-vpas -o vpas.yaml --check
  vpagen render charts/shop --release shop --values prod.yaml -n shop
  vpagen render clusters/prod --expand --only-vpas -o clusters/prod/vpas.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if flags.output == "-" {
				flags.output = ""
			}
			if check && flags.output == "" {
				return cli.Usagef("--check compares with a file; name it with -o")
			}
			return render(cmd, flags, paths, check)
		},
	}
	flags.addTo(cmd)
	flags.addOnlyVPAs(cmd)
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write to this `file` instead of stdout")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if the file of -o is not current")
	return cmd
}

func render(cmd *cobra.Command, flags renderFlags, paths []string, check bool) error {
	rendered := flags.render(cmd, paths)
	if err := report(cmd, rendered.Result); err != nil {
		return err
	}
	text, err := rendered.text(cmd.Context())
	switch {
	case err != nil:
		return err
	case check:
		return checkCurrent(cmd, flags.output, text, rendered.input.Secrets)
	case flags.output != "":
		if err := rendered.input.CheckReplace(flags.output, text, flags.onlyVPAs); err != nil {
			return err
		}
		return atomicfile.Write(flags.output, text, atomicfile.Shared)
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

func checkCurrent(cmd *cobra.Command, path string, wanted []byte, secrets *secret.Set) error {
	const fix = "run the same command without --check, and commit the file"
	present, err := (&source.Disk{}).ReadFile(path)
	if err != nil {
		return finding.Errorf(finding.Position{}, "%s: %s", path, finding.From(err)[0].Message).WithFix(fix)
	}
	// Git may have checked the file out with other line ends.
	unix := func(text []byte) string { return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) }
	if unix(present) == unix(wanted) {
		return nil
	}
	diff := terminal.PainterFor(cmd.ErrOrStderr()).Diff(path, "rendered", unix(present), unix(wanted), secrets)
	output.Printf(cmd.ErrOrStderr(), "%s", diff)
	return finding.Errorf(finding.Position{File: path}, "the file is stale").WithFix(fix)
}
