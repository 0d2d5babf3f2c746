// Command vpagen renders a VerticalPodAutoscaler for each workload that opts in.
package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

func main() {
	cli.DeferGC()
	cli.LimitMemory(os.Stderr)
	kustomize.LimitDownloads(true)
	os.Exit(cli.Run(context.Background(), rootCommand()))
}

func rootCommand() *cobra.Command {
	var flags renderFlags
	cmd := &cobra.Command{
		Use:   "vpagen",
		Short: "Render a VerticalPodAutoscaler for each workload that opts in",
		Long: `Render a VerticalPodAutoscaler for each workload that opts in, by the
annotation vpagen.dev/profile or by a rule in the config.

With no command, vpagen is a filter from stdin to stdout: a ResourceList from
kustomize or kpt gives a ResourceList, and a stream of objects gives a stream.`,
		Example: `  kustomize build overlays/prod | vpagen --config vpagen.yaml
  vpagen render apps/`,
		Args: cli.NoCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return filter(cmd, flags) },
	}
	flags.addTo(cmd)
	flags.addOnlyVPAs(cmd)
	cmd.AddCommand(renderCommand(), checkCommand(), explainCommand(), profilesCommand(), schemaCommand(), argocdCommand())
	return cmd
}

func filter(cmd *cobra.Command, flags renderFlags) error {
	if terminal.Is(cmd.InOrStdin()) {
		return cli.Usagef("nothing is piped in; pipe manifests to vpagen, or run vpagen render PATH")
	}
	input, err := yaml.ReadAll(cmd.InOrStdin(), "stdin", yaml.MaxInputBytes)
	if err != nil {
		return err
	}
	text, result := run(input, flags)
	if _, err := cmd.OutOrStdout().Write(text); err != nil {
		return err
	}
	return report(cmd, result)
}

func run(input []byte, flags renderFlags) ([]byte, fn.Result) {
	config, err := flags.readConfig()
	if err != nil {
		return krm.Fail(input, err)
	}
	return krm.Run(input, krm.Options{Config: config, Namespace: flags.namespace, OnlyVPAs: flags.onlyVPAs, AllowEmpty: flags.allowEmpty})
}

// report prints the findings, and fails if one is an error. Hosts go by the exit status alone.
func report(cmd *cobra.Command, result fn.Result) error {
	if output.PrintFindings(cmd.ErrOrStderr(), result.Findings); result.Failed() {
		return cli.ErrReported
	}
	return nil
}
