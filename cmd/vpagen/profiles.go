package main

import (
	"cmp"

	"github.com/spf13/cobra"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
)

func profilesCommand() *cobra.Command {
	var flags renderFlags
	cmd := &cobra.Command{
		Use:     "profiles",
		Short:   "List the profiles",
		Example: "  vpagen profiles --config vpagen.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := source.ReadConfig(flags.config, ".")
			if err != nil {
				return err
			}
			return listProfiles(cmd, config)
		},
	}
	flags.addConfig(cmd)
	return cmd
}

func listProfiles(cmd *cobra.Command, config *profiles.Config) error {
	byDefault, err := config.Profile(keys.ProfileDefault)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "MODE", "EXTENDS", "SOURCE", "DESCRIPTION"}}
	for _, p := range config.Profiles() {
		name, mode := p.Name, vpav1.UpdateModeRecreate
		if p == byDefault {
			name += " (default)"
		}
		if policy := p.Spec.UpdatePolicy; policy != nil && policy.UpdateMode != nil {
			mode = *policy.UpdateMode
		}
		origin := cmp.Or(finding.Position{File: p.File, Line: p.Line}.String(), "built in")
		rows = append(rows, []string{name, string(mode), cmp.Or(p.Extends, "-"), origin, cmp.Or(p.Description, "-")})
	}
	return output.WriteTable(cmd.OutOrStdout(), rows)
}
