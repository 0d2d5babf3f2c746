package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/sarif"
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
		flags  renderFlags
		strict bool
		format string
	)
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report the findings, and render nothing",
		Example: `  vpagen check --strict apps/
  vpagen check --format sarif overlays/prod > vpagen.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			result := flags.render(cmd, paths).merged()
			if err := printCheck(cmd, result, format, defaultPaths(cmd, paths)[0]); err != nil {
				return err
			}
			if result.Failed() || strict && len(result.Findings) > 0 {
				return cli.ErrReported
			}
			return nil
		},
	}
	flags.addTo(cmd)
	flags.addClusters(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cli.ChoiceFlag(cmd, &format, "format", "", "what to write to stdout; findings go to stderr in any case",
		"text", "json", "sarif")
	return cmd
}

func printCheck(cmd *cobra.Command, result fn.Result, format, firstPath string) error {
	output.PrintFindings(cmd.ErrOrStderr(), result.Findings)
	summary := checkReport{Findings: append([]fn.Finding{}, result.Findings...), VPAs: len(result.VPAs())}
	for _, f := range result.Findings {
		if f.Severity == fn.SeverityError {
			summary.Errors++
		} else {
			summary.Warnings++
		}
	}
	switch format {
	case "json":
		return output.WriteJSON(cmd.OutOrStdout(), summary)
	case "sarif":
		return output.WriteJSON(cmd.OutOrStdout(), sarif.New(result.Findings, firstPath))
	}
	output.Printf(cmd.OutOrStdout(), "%s, %s, %s\n", output.Count(summary.VPAs, "VPA"),
		output.Count(summary.Errors, "error"), output.Count(summary.Warnings, "warning"))
	return nil
}
