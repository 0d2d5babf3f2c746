package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/report"
)

// snapshotFlags say where report and rightsize get their recommendations.
type snapshotFlags struct {
	connection               *connection
	from, contexts           []string
	allNamespaces, unmanaged bool
}

func (f *snapshotFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
	cmd.Flags().BoolVar(&f.unmanaged, "unmanaged", false, "include the VPAs that vpagen did not render")
	cmd.Flags().StringArrayVar(&f.from, "from", nil,
		"read a cluster from this `file` of kubectl get -o yaml, or - for stdin; repeatable")
	cmd.Flags().StringSliceVar(&f.contexts, "contexts", nil,
		"read the clusters of these `contexts` of the kubeconfig, with commas between them")
}

// defaultNamespaces chooses where to look in a cluster when neither -n nor -A is given.
type defaultNamespaces func(contextNamespace string) []string

// read returns the snapshot, and the namespace that it is about, which is empty for all.
// With neither -n nor -A, a dump is read whole.
func (f *snapshotFlags) read(cmd *cobra.Command, defaults defaultNamespaces) (*report.Snapshot, string, error) {
	isEmpty := func(text string) bool { return text == "" }
	files := unique(slices.DeleteFunc(f.from, isEmpty))
	contexts := unique(slices.DeleteFunc(f.contexts, isEmpty))
	if len(contexts) > 0 && f.connection.overrides.CurrentContext != "" {
		return nil, "", cli.Usagef("--context and --contexts both choose a cluster; list them all after --contexts")
	}
	if len(files)+len(contexts) == 0 {
		contexts = []string{f.connection.overrides.CurrentContext}
	}
	var namespace string
	scope := report.Scope{Unmanaged: f.unmanaged}
	if named := f.connection.overrides.Context.Namespace; named != "" && !f.allNamespaces {
		namespace = named
		scope.Namespaces = []string{named}
	}
	clusters := map[string]*report.Snapshot{}
	var contextNamespaces []string
	for _, context := range contexts {
		cluster, err := f.readCluster(cmd, context, scope, defaults)
		if err != nil {
			return nil, "", err
		}
		clusters[cluster.name] = cluster.snapshot
		contextNamespaces = append(contextNamespaces, cluster.namespace)
	}
	if namespace == "" && !f.allNamespaces && len(files) == 0 && len(unique(contextNamespaces)) == 1 {
		namespace = contextNamespaces[0]
	}
	for _, file := range files {
		snapshot, err := parallel.Await(cmd.Context(), func() (*report.Snapshot, error) {
			return readDump(cmd, file, scope)
		})
		if err != nil {
			return nil, "", err
		}
		clusters[dumpName(file, slices.Concat(files, contexts))] = snapshot
	}
	snapshot, err := report.Join(clusters)
	return snapshot, namespace, err
}

func unique(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// A liveCluster is a snapshot, with the name and the namespace of the context that it was read through.
type liveCluster struct {
	snapshot        *report.Snapshot
	name, namespace string
}

func (f *snapshotFlags) readCluster(
	cmd *cobra.Command, context string, scope report.Scope, defaults defaultNamespaces,
) (liveCluster, error) {
	connection := *f.connection
	connection.overrides.CurrentContext = context
	config, namespace, err := connection.load()
	if err != nil {
		return liveCluster{}, fmt.Errorf("%w, or read a dump with --from", err)
	}
	if scope.Namespaces == nil && !f.allNamespaces {
		scope.Namespaces = defaults(namespace)
	}
	snapshot, err := report.FromCluster(cmd.Context(), config, scope)
	if err != nil && len(f.contexts) > 0 {
		err = fmt.Errorf("context %s: %w", context, err)
	}
	return liveCluster{snapshot, cmp.Or(connection.contextName(), "in-cluster"), namespace}, err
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
