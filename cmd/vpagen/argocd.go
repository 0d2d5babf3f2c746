package main

import (
	"errors"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source/argocd"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

func argocdCommand() *cobra.Command {
	var allowRemote bool
	cmd := &cobra.Command{
		Use:   "argocd",
		Short: "Render the current folder as an Argo CD plugin",
		Long: `Render the current folder as the generate command of an Argo CD plugin.
The Application's destination namespace and its plugin parameters (config,
strict, allow-empty, values and release) are read from the environment that Argo CD sets.
Nothing outside the repository is read.`,
		Example: `  ARGOCD_APP_NAMESPACE=shop vpagen argocd
  ARGOCD_APP_PARAMETERS='[{"name":"strict","string":"true"}]' vpagen argocd`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return generate(cmd, allowRemote) },
	}
	cmd.Flags().BoolVar(&allowRemote, "allow-remote", false, "let a repository name files at URLs, and remote bases")
	return cmd
}

func generate(cmd *cobra.Command, allowRemote bool) error {
	app, err := argocd.ReadApp(os.Getenv)
	if err != nil {
		return err
	}
	loader := app.Loader(allowRemote)
	if allowRemote {
		// git must not fill the sidecar's disk with one file. This fails only if the limit is lower already.
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: yaml.MaxInputBytes, Max: yaml.MaxInputBytes})
	}
	flags := renderFlags{source: builders.Options{Namespace: app.Namespace}, allowEmpty: app.AllowEmpty}
	rendered := flags.renderWith(cmd, loader, []string{"."})
	if app.SetsChart && !rendered.Failed() && !rendered.input.Built(helm.Kind) {
		return errors.New("the plugin parameters values and release are for a chart, and this folder is none; " +
			"remove them")
	}
	if err := report(cmd, rendered.Result); err != nil {
		return err
	}
	if app.Strict && finding.List(rendered.Findings).Count(finding.Warning) > 0 {
		output.Printf(cmd.ErrOrStderr(), "error: the plugin parameter strict allows no warnings; "+
			"mend them, or turn their checks off in the config\n")
		return cli.ErrReported
	}
	text, err := rendered.text(cmd.Context())
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}
