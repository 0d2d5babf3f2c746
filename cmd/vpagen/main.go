// Command vpagen renders a VerticalPodAutoscaler for each workload that opts in.
package main

import (
	"bytes"
	"context"
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/memory"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/yaml"
)

// gcPercent trades memory for time: nearly all that parsing allocates is garbage at once.
const gcPercent = 300

func main() {
	cli.SetGCPercent(gcPercent)
	cli.Main(func(ctx context.Context) int {
		ctx, stop := memory.Watch(ctx)
		defer stop()
		root := rootCommand()
		cli.MuteKustomize(root)
		return cli.Run(ctx, root)
	})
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
	cmd.AddCommand(
		renderCommand(), checkCommand(), explainCommand(), profilesCommand(),
		schemaCommand(), initCommand(), importCommand(), argocdCommand(),
	)
	return cmd
}

func filter(cmd *cobra.Command, flags renderFlags) error {
	if terminal.Is(cmd.InOrStdin()) {
		return cli.Usagef("nothing is piped in; pipe manifests to vpagen, or run vpagen render PATH")
	}
	input, err := readStdin(cmd)
	if err != nil {
		return err
	}
	text, result := run(cmd, input, flags)
	if _, err := cmd.OutOrStdout().Write(text); err != nil {
		return err
	}
	return report(cmd, result)
}

// listKind recognises the usual ResourceList, so that it need not be parsed as a stream first.
var listKind = regexp.MustCompile(`\A(?:.*\n){0,3}kind: ResourceList\s`)

func run(cmd *cobra.Command, input []byte, flags renderFlags) ([]byte, fn.Result) {
	if !listKind.Match(input[:min(len(input), 1<<10)]) {
		loader := flags.loader(cmd)
		loader.Stdin = bytes.NewBuffer(input)
		rendered := flags.renderWith(cmd, loader, []string{"-"})
		if documents := rendered.input.Documents; len(documents) > 0 && manifest.ResourceList(documents) == nil {
			return streamOf(cmd.Context(), rendered)
		}
	}
	config, err := flags.readConfig()
	if err == nil && flags.source.Expands() && len(input) > 0 {
		err = errors.New("--expand needs a stream of objects; " +
			"a function sees no files, so run vpagen render PATH --expand")
	}
	if err != nil {
		return krm.Fail(input, err)
	}
	var text []byte
	result, err := parallel.Await(cmd.Context(), func() (result fn.Result, _ error) {
		text, result = krm.Run(input, krm.Options{
			Config: config, Namespace: flags.source.Namespace, OnlyVPAs: flags.onlyVPAs, AllowEmpty: flags.allowEmpty,
		})
		return result, nil
	})
	if err != nil {
		return nil, fn.Result{Findings: finding.From(err)}
	}
	return text, result
}

func readStdin(cmd *cobra.Command) ([]byte, error) {
	return parallel.Await(cmd.Context(), func() ([]byte, error) {
		return yaml.ReadAll(cmd.InOrStdin(), "stdin", yaml.MaxInputBytes)
	})
}

// streamOf gives no output for a render that failed.
func streamOf(ctx context.Context, rendered rendering) ([]byte, fn.Result) {
	if rendered.Failed() {
		return nil, rendered.Result
	}
	// Keeping only the findings lets the objects go while the VPAs are encoded.
	findings := rendered.Findings
	text, err := rendered.text(ctx)
	if err != nil {
		text = nil
	}
	return text, fn.Result{Findings: append(findings, finding.From(err)...)}
}

// report prints the findings, and fails if one is an error. Hosts go by the exit status alone.
func report(cmd *cobra.Command, result fn.Result) error {
	output.PrintFindings(cmd.ErrOrStderr(), result.Findings)
	if result.Failed() {
		return cli.ErrReported
	}
	return nil
}
