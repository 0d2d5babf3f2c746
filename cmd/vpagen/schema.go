package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/profiles"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the config's JSON Schema, for editors",
		Example: `  vpagen schema > vpagen.schema.json
  # then, on the config's first line:
  # yaml-language-server: $schema=vpagen.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := profiles.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
