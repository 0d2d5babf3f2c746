package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Declaration returns the keys clusters and mirrors, for a config in a Canonical folder. What Git does not have is
// left as a comment.
func (d Discovery) Declaration(top string, options builders.Options) string {
	w := declaration{top: top}
	w.line("clusters:")
	wantedMirrors := map[string]bool{}
	for _, found := range d.Clusters {
		w.cluster(found, options.Namespace)
		for want := range found.Input.Wants {
			if want.Key == "mirrors" {
				wantedMirrors[want.Name] = true
			}
		}
	}
	if len(options.Mirrors)+len(wantedMirrors) > 0 {
		w.line("mirrors:")
	}
	for _, from := range slices.Sorted(maps.Keys(options.Mirrors)) {
		w.line("  %s: %s", yaml.Word(source.WithoutLogin(from)), w.paths(options.Mirrors[from]))
	}
	for _, from := range slices.Sorted(maps.Keys(wantedMirrors)) {
		w.line("  # %s: PATH   # a copy of it, or . if it is this repository", yaml.Word(from))
	}
	return w.String()
}

type declaration struct {
	strings.Builder
	top string
}

func (w *declaration) line(format string, args ...any) { fmt.Fprintf(&w.Builder, format+"\n", args...) }

func (w *declaration) paths(paths ...string) string {
	var texts []string
	for _, path := range paths {
		name, _ := filepath.Rel(w.top, source.Canonical(path)) // both are absolute
		texts = append(texts, yaml.Word(filepath.ToSlash(name)))
	}
	return strings.Join(texts, ", ")
}

func (w *declaration) cluster(found Found, namespace string) {
	c, wants := found.Cluster, found.Input.Wants
	w.line("- name: %s", yaml.Word(c.Name))
	w.line("  paths: [%s]", w.paths(c.Paths...))
	if len(c.Values) > 0 {
		w.line("  values: [%s]", w.paths(c.Values...))
	}
	if c.Environment != "" {
		w.line("  environment: %s", yaml.Word(c.Environment))
	}
	if namespace != "" {
		w.line("  namespace: %s", yaml.Word(namespace))
	}
	if c.Output == "" {
		w.line("  # output: FILE   # one that only this cluster deploys; another would deploy vpas/%s", c.Name)
	} else {
		w.line("  output: %s", w.paths(c.Output))
	}
	w.wanted("  ", "variables", wants)
	_, wantsArgoCD := wants[source.Want{Key: "argocd"}]
	if c.ArgoCD.Name+c.ArgoCD.Server == "" && !wantsArgoCD {
		return
	}
	w.line("  argocd:")
	if c.ArgoCD.Server != "" {
		w.line("    server: %s", yaml.Word(c.ArgoCD.Server))
	} else {
		w.line("    name: %s", yaml.Word(cmp.Or(c.ArgoCD.Name, c.Name)))
	}
	if wantsArgoCD && c.ArgoCD.IsHome() {
		w.line("    # A cluster generator also takes each further cluster that is declared with these paths.")
	}
	w.wanted("    ", "labels", wants)
	w.wanted("    ", "annotations", wants)
}

// wanted writes a map as comments, with the values that were asked for.
func (w *declaration) wanted(indent, key string, wants source.Wants) {
	var lines []string
	for want, values := range wants {
		if want.Key != key || want.Name == "" {
			continue
		}
		var texts []string
		for _, value := range values {
			texts = append(texts, yaml.Word(value))
		}
		lines = append(lines, yaml.Word(want.Name)+": "+cmp.Or(strings.Join(texts, "   # or "), `""`))
	}
	if _, wantsAll := wants[source.Want{Key: key}]; len(lines) > 0 || wantsAll {
		w.line("%s# %s:", indent, key)
	}
	for _, line := range slices.Sorted(slices.Values(lines)) {
		w.line("%s#   %s", indent, line)
	}
}
