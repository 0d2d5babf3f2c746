package profiles

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/evidence/promql"
	"github.com/vpagen/vpagen/internal/kube"
)

var (
	clusterName  = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	kubeVersion  = regexp.MustCompile(`^v?1\.\d+(\.\d+([-+][\w.+-]+)?)?$`)
	apiVersion   = regexp.MustCompile(`^[a-z0-9.-]+(/[\w-]+){0,2}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func (l *loader) loadFleet() {
	c := l.config
	c.File, c.Mirrors, c.Exclude = l.file, l.source.Mirrors, l.source.Exclude
	for from, path := range c.Mirrors {
		if path == "" {
			l.fail("mirrors."+from, "this is empty; name a folder or an archive")
		}
	}
	l.checkGlobs("exclude", c.Exclude)
	names, outputs := map[string]bool{}, map[string]bool{}
	for i, cluster := range l.source.Clusters {
		path := fmt.Sprintf("clusters[%d]", i)
		l.checkCluster(path, cluster)
		if names[cluster.Name] {
			l.fail(path+".name", "a second cluster of this name; rename it, or list both paths under one")
		}
		if outputs[filepath.Clean(cluster.Output)] {
			l.fail(path+".output", "another cluster writes this file; give each its own")
		}
		names[cluster.Name], outputs[filepath.Clean(cluster.Output)] = true, cluster.Output != ""
		cluster.Position = l.position(path)
		c.Clusters = append(c.Clusters, cluster)
	}
}

func (l *loader) checkGlobs(path string, globs []string) {
	for i, glob := range globs {
		if glob == "" || filepath.IsAbs(glob) || !doublestar.ValidatePattern(glob) {
			l.fail(fmt.Sprintf("%s[%d]", path, i),
				"%.100q is no glob from the config's folder; write it like legacy/**", glob)
		}
	}
}

func (l *loader) checkCluster(path string, c kube.Cluster) {
	check := func(key, text string, form *regexp.Regexp, example string) {
		if !form.MatchString(text) {
			l.fail(path+"."+key, "%.100q is malformed; write it like %s", text, example)
		}
	}
	check("name", c.Name, clusterName, "prod-eu")
	if len(c.Paths) == 0 || slices.Contains(c.Paths, "") || slices.Contains(c.Paths, "-") {
		l.fail(path+".paths", "name the folders or files that are deployed to it")
	}
	if c.KubeVersion != "" {
		check("kubeVersion", c.KubeVersion, kubeVersion, `"1.34"`)
	}
	for i, version := range c.APIVersions {
		check(fmt.Sprintf("apiVersions[%d]", i), version, apiVersion, "keda.sh/v1alpha1")
	}
	if _, err := promql.Parse(c.Prometheus.Selector); err != nil {
		l.fail(path+".prometheus.selector", "%v", err)
	}
	if err := promql.CheckURL(c.Prometheus.URL); err != nil && c.Prometheus.URL != "" {
		l.fail(path+".prometheus.url", "%v", err)
	}
	for name := range c.Variables {
		check("variables."+name, name, variableName, "CLUSTER_NAME")
	}
}
