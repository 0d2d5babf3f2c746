package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/report"
)

// snapshotFlags say where report and rightsize get their recommendations.
type snapshotFlags struct {
	connection               *connection
	from, contexts           []string
	allNamespaces, unmanaged bool
	// These say what to build.
	source     builders.Options
	clusters   []string
	config     string
	asOf       time.Time
	prometheus prometheusFlags
}

func (f *snapshotFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
	cmd.Flags().BoolVar(&f.unmanaged, "unmanaged", false, "include the VPAs that vpagen did not render")
	cmd.Flags().StringArrayVar(&f.from, "from", nil,
		"read a cluster from a file of kubectl get -o yaml, or - for stdin, as `[NAME=]FILE`; repeatable")
	cmd.Flags().StringSliceVar(&f.contexts, "contexts", nil,
		"read clusters through the kubeconfig, as `[NAME=]CONTEXT`, with commas between them")
	cli.ClusterFlag(cmd, &f.clusters)
	f.prometheus.addTo(cmd)
	cmd.Flags().TimeVar(&f.asOf, "as-of", time.Time{}, []string{time.RFC3339, time.DateOnly},
		"take this `time`, such as 2026-12-30, for now: a dump's age counts to it, and the history ends there")
	cmd.Flags().StringVar(&f.config, "config", "",
		"vpagen's config `file`, for its clusters, prices, rightsize policy, profiles and kinds (default: the nearest)")
}

// defaultNamespaces chooses where to look in a cluster when neither -n nor -A is given.
type defaultNamespaces func(contextNamespace string) []string

// load builds the paths, or with none the declared clusters.
func (f *snapshotFlags) load(cmd *cobra.Command, paths []string) (*report.Sources, error) {
	defer cli.MuteKustomize(cmd)()
	var dumps []string
	for _, text := range f.from {
		_, file := cutName(text)
		dumps = append(dumps, file)
	}
	return report.SourceOptions{
		Context: cmd.Context(), Clusters: f.clusters, Dumps: dumps, Namespace: f.connection.overrides.Context.Namespace,
		Expand: f.source.Expands(), NoExpand: f.source.Expand != nil && !*f.source.Expand,
		Mirrors: f.source.Mirrors, Offline: f.source.Offline, Values: f.source.Values, Release: f.source.Release,
	}.Load(paths, cmd.InOrStdin(), f.config)
}

func (f *snapshotFlags) connectionTo(context string) *connection {
	connection := *f.connection
	connection.overrides.CurrentContext = context
	return &connection
}

// read returns the snapshot, and the namespace that it is about, which is empty for all.
// With neither -n nor -A, a dump is read whole.
func (f *snapshotFlags) read(
	cmd *cobra.Command, declared []report.Cluster, takesAll bool, scope report.Scope, defaults defaultNamespaces,
) (*report.Snapshot, string, error) {
	origins, err := f.origins(declared, takesAll)
	if err != nil {
		return nil, "", err
	}
	var namespace string
	scope.Unmanaged = f.unmanaged
	if named := f.connection.overrides.Context.Namespace; named != "" && !f.allNamespaces {
		namespace, scope.Namespaces = named, []string{named}
	}
	clusters := map[string]*report.Snapshot{}
	var contextNamespaces []string
	now := cmp.Or(f.asOf, time.Now())
	for _, from := range origins {
		var cluster liveCluster
		prometheus := f.prometheus.of(from.name, declared)
		scope.Workloads = prometheus.URL != ""
		if from.file != "" {
			cluster.snapshot, err = parallel.Await(cmd.Context(), func() (*report.Snapshot, error) {
				return readDump(cmd, from.file, scope)
			})
		} else {
			cluster, err = f.readCluster(cmd, from.context, scope, defaults)
		}
		if err == nil && prometheus.URL != "" {
			cluster.snapshot, err = withPrometheus(cmd, cluster.snapshot.AsOf(now), prometheus)
		}
		if err != nil {
			return nil, "", err
		}
		clusters[from.name] = cluster.snapshot
		contextNamespaces = append(contextNamespaces, cluster.namespace)
	}
	if namespace == "" && !f.allNamespaces && len(slices.Compact(contextNamespaces)) == 1 {
		namespace = contextNamespaces[0]
	}
	snapshot, err := report.Join(clusters)
	if err != nil {
		return nil, "", err
	}
	return snapshot.AsOf(now), namespace, nil
}

// A liveCluster is a snapshot, with the namespace of the context that it was read through.
type liveCluster struct {
	snapshot  *report.Snapshot
	namespace string
}

func (f *snapshotFlags) readCluster(
	cmd *cobra.Command, context string, scope report.Scope, defaults defaultNamespaces,
) (liveCluster, error) {
	config, namespace, err := f.connectionTo(context).load()
	if err != nil {
		return liveCluster{}, fmt.Errorf("%w, or read a dump with --from", err)
	}
	if scope.Namespaces == nil && !f.allNamespaces {
		scope.Namespaces = defaults(namespace)
	}
	snapshot, err := report.FromCluster(cmd.Context(), config, scope)
	if err != nil && context != f.connection.overrides.CurrentContext {
		err = fmt.Errorf("context %s: %w", context, err)
	}
	return liveCluster{snapshot, namespace}, err
}

func readDump(cmd *cobra.Command, name string, scope report.Scope) (*report.Snapshot, error) {
	if name == "-" {
		return report.FromDump("stdin", cmd.InOrStdin(), scope)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path after --from", err)
	}
	defer file.Close()
	return report.FromDump(name, file, scope)
}
