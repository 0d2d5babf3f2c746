package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/source/argocd"
	"github.com/vpagen/vpagen/internal/stream"
)

func argocdCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "argocd",
		Short: "Render the current folder as an Argo CD plugin",
		Long: `Render the current folder as the generate command of an Argo CD plugin.
The Application's destination namespace and its plugin parameters (config,
strict and allow-empty) are read from the environment that Argo CD sets.`,
		Example: `  ARGOCD_APP_NAMESPACE=shop ARGOCD_APP_PARAMETERS='[{"name":"strict","string":"true"}]' vpagen argocd`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return generate(cmd) },
	}
}

func generate(cmd *cobra.Command) error {
	app, err := argocd.ReadApp(os.Getenv)
	if err != nil {
		return err
	}
	flags := renderFlags{config: app.Config, namespace: app.Namespace, allowEmpty: app.AllowEmpty}
	rendered := flags.render(cmd, []string{"."})
	if err := report(cmd, rendered.Result); err != nil {
		return err
	}
	if app.Strict && len(rendered.Findings) > 0 {
		output.Printf(cmd.ErrOrStderr(), "error: the plugin parameter strict allows no warnings; mend them, or turn their checks off in the config\n")
		return cli.ErrReported
	}
	text, err := stream.Write(rendered.documents, rendered.Result, rendered.options)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}
