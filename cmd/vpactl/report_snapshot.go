package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	return report.SourceOptions{
		Context: cmd.Context(), Clusters: f.clusters, Namespace: f.connection.overrides.Context.Namespace,
		Expand: f.source.Expands(), NoExpand: f.source.Expand != nil && !*f.source.Expand,
		Mirrors: f.source.Mirrors, Offline: f.source.Offline, Values: f.source.Values, Release: f.source.Release,
	}.Load(paths, cmd.InOrStdin(), f.config)
}

// An origin is a dump or a context, and the name of its cluster.
type origin struct {
	name, file, context string
}

// origins returns what the flags name. With none, that is each chosen cluster's context, or else the current one.
func (f *snapshotFlags) origins(declared []report.Cluster, takesAll bool) (all []origin, _ error) {
	current := f.connection.overrides.CurrentContext
	if len(f.contexts) > 0 && current != "" {
		return nil, cli.Usagef("--context and --contexts both choose a cluster; list them all after --contexts")
	}
	for _, text := range unique(f.contexts) {
		name, context := cutName(text)
		all = append(all, origin{name: name, context: context})
	}
	for _, text := range unique(f.from) {
		name, file := cutName(text)
		all = append(all, origin{name: cmp.Or(name, dumpName(file, slices.Concat(f.from, f.contexts))), file: file})
	}
	if len(all) == 0 && current == "" && takesAll {
		for _, c := range declared {
			if len(f.clusters) == 0 || slices.Contains(f.clusters, c.Name) {
				all = append(all, origin{name: c.Name, context: c.Context})
			}
		}
	}
	if len(all) == 0 {
		all = []origin{{context: current}}
	}
	var names []string
	for i, from := range all {
		if from.name == "" {
			all[i].name = declaredName(declared, cmp.Or(f.connectionTo(from.context).contextName(), "in-cluster"))
		}
		if slices.Contains(names, all[i].name) {
			return nil, cli.Usagef("two clusters are called %s; give each a name of its own, as in NAME=FILE",
				all[i].name)
		}
		names = append(names, all[i].name)
	}
	return all, f.prometheus.check(names, declared)
}

func (f *snapshotFlags) connectionTo(context string) *connection {
	connection := *f.connection
	connection.overrides.CurrentContext = context
	return &connection
}

// names returns each NAME= of the flags.
func (f *snapshotFlags) names() (names []string) {
	for _, text := range slices.Concat(f.from, f.contexts) {
		name, _ := cutName(text)
		names = append(names, name)
	}
	return unique(names)
}

// cutName splits NAME=REST. The name of a file that exists stays whole.
func cutName(text string) (name, rest string) {
	name, rest, found := strings.Cut(text, "=")
	if _, err := os.Stat(text); err == nil || !found {
		return "", text
	}
	return name, rest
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
		clusters[from.name], contextNamespaces = cluster.snapshot, append(contextNamespaces, cluster.namespace)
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

// declaredName returns the name of the cluster that declares a context, or else the context's.
func declaredName(declared []report.Cluster, context string) string {
	for _, c := range declared {
		if c.Context == context {
			return c.Name
		}
	}
	return context
}

// unique also drops the empty text, which an unset variable of a script gives.
func unique(texts []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool {
		return text == ""
	})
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

// dumpName calls a cluster after its file, or after the whole path if another has that name.
func dumpName(file string, all []string) string {
	stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	switch {
	case file == "-":
		return "stdin"
	case slices.ContainsFunc(all, func(other string) bool { return other != file && stem(other) == stem(file) }):
		return file
	}
	return stem(file)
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
