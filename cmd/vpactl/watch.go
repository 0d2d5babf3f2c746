package main

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/vpagen/vpagen/applier/watch"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/kube"
)

// watchGCPercent trades CPU for memory: a watcher is mostly idle, and its heap is mostly caches.
const watchGCPercent = 30

func watchCommand(c *connection) *cobra.Command {
	var (
		options   watch.Options
		logFormat string
	)
	cmd := &cobra.Command{
		Use:   "watch --inventory NAME",
		Short: "Snap drift back, or with --live keep VPAs for the cluster's own workloads",
		Long: `Hold the cluster to what was last applied: an edited or deleted VPA is restored
from the inventory's record, and nothing is ever deleted.

With --live, render the cluster's own workloads instead, as an operator does.`,
		Example: `  vpactl watch --inventory shop -n shop --watch-namespace shop
  vpactl watch --inventory cluster --live --config vpagen.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !options.Live && (options.ConfigFile != "" || options.Adopt || options.AllowMassPrune) {
				return cli.Usagef("--config, --adopt and --allow-mass-prune need --live; " +
					"without it the inventory's record says what is wanted")
			}
			for _, name := range options.WatchNamespaces {
				if err := kube.CheckNamespaceName(name); err != nil {
					return cli.Usagef("--watch-namespace: %v", err)
				}
			}
			config, namespace, err := c.load()
			if err != nil {
				return err
			}
			var handler slog.Handler = slog.NewJSONHandler(cmd.ErrOrStderr(), nil)
			if logFormat == "text" {
				handler = slog.NewTextHandler(cmd.ErrOrStderr(), nil)
			}
			options.Namespace = namespace
			options.Logger = slog.New(handler)
			log.SetLogger(logr.FromSlogHandler(handler))
			klog.SetSlogLogger(options.Logger)
			cli.SetGCPercent(watchGCPercent)
			return watch.Run(cmd.Context(), config, options)
		},
	}
	flags := cmd.Flags()
	inventoryFlag(cmd, &options.Inventory, "the `name` of the inventory")
	flags.BoolVar(&options.Live, "live", false, "render the cluster's own workloads")
	flags.StringVar(&options.ConfigFile, "config", "",
		"with --live, the config `file`; it is read again when it changes")
	flags.BoolVar(&options.Adopt, "adopt", false,
		"with --live, take over autovpa's VPAs, and managed ones that are in no inventory")
	flags.BoolVar(&options.AllowMassPrune, "allow-mass-prune", false,
		"with --live, let a config delete or rename more than 10 VPAs that are more than half the inventory")
	flags.StringSliceVar(&options.WatchNamespaces, "watch-namespace", nil,
		"watch only these `namespaces` (default: all)")
	flags.BoolVar(&options.LeaderElect, "leader-elect", false, "let one of several replicas work at a time")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", "127.0.0.1:8080",
		"where to serve /metrics; 0 turns it off")
	flags.StringVar(&options.ProbeAddress, "health-probe-bind-address", "127.0.0.1:8081",
		"where to serve /healthz and /readyz; 0 turns them off")
	cli.ChoiceFlag(cmd, &logFormat, "log-format", "", "the format of the log on stderr", "json", "text")
	require(cmd, "inventory")
	return cmd
}
