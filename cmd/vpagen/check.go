package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/sarif"
	"github.com/vpagen/vpagen/internal/finding"
)

// checkReport is the JSON output of check.
type checkReport struct {
	Findings []fn.Finding `json:"findings"`
	Errors   int          `json:"errors"`
	Warnings int          `json:"warnings"`
	VPAs     int          `json:"vpas"`
}

func checkCommand() *cobra.Command {
	var (
		flags           renderFlags
		strict, verbose bool
		format          string
	)
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report the findings, and render nothing",
		Example: `  vpagen check --strict apps/
  vpagen check --format sarif overlays/prod > vpagen.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			result := flags.render(cmd, paths).merged()
			if verbose && len(result.Findings) > 0 {
				output.Printf(cmd.ErrOrStderr(), "%s\n", finding.List(result.Findings).Error())
			} else {
				output.PrintFindings(cmd.ErrOrStderr(), result.Findings)
			}
			if err := printCheck(cmd, result, format, defaultPaths(cmd, paths)[0]); err != nil {
				return err
			}
			if result.Failed() || strict && finding.List(result.Findings).Count(finding.Warning) > 0 {
				return cli.ErrReported
			}
			return nil
		},
	}
	flags.addTo(cmd)
	flags.addClusters(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print a line for each finding, and not one for each cause")
	cli.ChoiceFlag(cmd, &format, "format", "", "what to write to stdout; findings go to stderr in any case",
		"text", "json", "sarif")
	return cmd
}

func printCheck(cmd *cobra.Command, result fn.Result, format, firstPath string) error {
	findings := append(finding.List{}, result.Findings...)
	summary := checkReport{findings, findings.Count(finding.Error), findings.Count(finding.Warning), len(result.VPAs())}
	switch format {
	case "json":
		return output.WriteJSON(cmd.OutOrStdout(), summary)
	case "sarif":
		log, leftOut := sarif.New(findings, firstPath)
		if leftOut > 0 {
			output.Printf(cmd.ErrOrStderr(), "note: GitHub takes no more results, so %d are left out; "+
				"--format json has all\n", leftOut)
		}
		return output.WriteJSON(cmd.OutOrStdout(), log)
	}
	output.Printf(cmd.OutOrStdout(), "%s, %s, %s\n", output.Count(summary.VPAs, "VPA"),
		output.Count(summary.Errors, "error"), output.Count(summary.Warnings, "warning"))
	return nil
}
