package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/report"
)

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
