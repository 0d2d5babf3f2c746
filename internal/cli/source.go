package cli

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/source/builders"
)

// SourceFlags adds the flags that say how far a command reaches into a repository.
func SourceFlags(cmd *cobra.Command, options *builders.Options) {
	const usage = "follow the deployers of Flux and Argo CD; --expand=false overrides the config"
	cmd.Flags().BoolFunc("expand", usage, func(text string) error {
		expand, err := strconv.ParseBool(text)
		options.Expand = &expand
		return err
	})
	ChartSourceFlags(cmd, options)
}

// ChartSourceFlags is SourceFlags for a command that always expands.
func ChartSourceFlags(cmd *cobra.Command, options *builders.Options) {
	FetchFlags(cmd, options)
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Values, "values", nil, "a `file` of values for a PATH that is a chart; repeatable")
	flags.StringVar(&options.Release, "release", "", "the release's `name` for a PATH that is a chart")
}

// FetchFlags adds the flags that say where charts and repositories come from.
func FetchFlags(cmd *cobra.Command, options *builders.Options) {
	flags := cmd.Flags()
	options.Mirrors = map[string]string{}
	flags.Var(mirrors(options.Mirrors), "mirror",
		"read a chart or repository from a local folder or archive; FROM is a chart's name or a URL; repeatable")
	flags.BoolVar(&options.Offline, "offline", false, "use only mirrors and the cache")
}

type mirrors map[string]string

func (mirrors) String() string { return "" }
func (mirrors) Type() string   { return "FROM=PATH" }

func (m mirrors) Set(text string) error {
	from, path, _ := strings.Cut(text, "=")
	if from == "" || path == "" {
		return errors.New("write it like podinfo=../podinfo/charts/podinfo")
	}
	m[from] = path
	return nil
}

// ClusterFlag adds the flag that chooses among clusters.
func ClusterFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringArrayVar(names, "cluster", nil,
		"only the cluster of this `name`: one that the config declares, or a destination of the PATHs; repeatable")
}

// MuteKustomize keeps it from printing its notices, which name no file, straight to stderr. Whatever else takes
// os.Stderr meanwhile is muted too, so a cluster must be reached before or after.
func MuteKustomize(cmd *cobra.Command) (restore func()) {
	stderr := os.Stderr
	cmd.SetErr(cmd.ErrOrStderr())
	os.Stderr = nil // a write to it fails
	return func() { os.Stderr = stderr }
}
