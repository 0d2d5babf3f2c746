package helmfile

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A state is one helmfile, with its bases and templates filled in.
type state struct {
	// file is absolute.
	file         string
	root         *yaml.Node
	Repositories []struct {
		Name      string `json:"name"`
		URL       string `json:"url"`
		OCI       bool   `json:"oci"`
		PlainHTTP bool   `json:"plainHttp"`
	} `json:"repositories"`
}

var stateSource = regexp.MustCompile(`(?m)^#  Source: (.*)$`)

func parseStates(text string) (states []state, _ error) {
	for _, chunk := range yaml.Split([]byte(text)) {
		match := stateSource.FindSubmatch(chunk.Text)
		if match == nil {
			continue
		}
		s := state{file: string(match[1])}
		var err error
		if s.root, err = yaml.ParseOne("", chunk.Text); err != nil || yaml.Decode(s.root, &s) != nil {
			// The parser's words may quote a secret.
			return nil, errors.New("helmfile build printed what vpagen cannot read; try another release of either")
		}
		states = append(states, s)
	}
	return states, nil
}

// deploys reports whether a release is installed, and meets its condition.
func (s state) deploys(release *yaml.Node) bool {
	condition := strings.ToLower(yaml.Text(release, "condition"))
	if condition != "" && condition != "true" {
		path := strings.Split(yaml.Text(release, "condition"), ".")
		condition = cmp.Or(yaml.Text(yaml.Get(s.root, "renderedvalues"), path...), "false")
	}
	return yaml.Text(release, "installed") != "false" && (condition == "" || condition == "true")
}

// complete gives a release what it takes from its state and its defaults.
func (s state) complete(release *yaml.Node, environment string) {
	inherit := func(from *yaml.Node, keys ...string) {
		for _, key := range keys {
			if value := yaml.Get(from, key); value != nil && yaml.Get(release, key) == nil {
				yaml.Set(release, key, value)
			}
		}
	}
	for _, key := range []string{"namespace", "kubeContext"} {
		if value := yaml.Get(s.root, key); value != nil {
			yaml.Set(release, key, value)
		}
	}
	inherit(s.root, "kubeVersion", "apiVersions")
	inherit(yaml.Get(s.root, "environments", environment), "kubeContext")
	inherit(yaml.Get(s.root, "helmDefaults"), "kubeContext", "devel", "plainHttp", "skipSchemaValidation", "skipCRDs",
		"reuseValues", "postRenderer", "args", "templateArgs")
	// vpagen's own post-renderer adds only VPAs.
	if filepath.Base(yaml.Text(release, "postRenderer")) == "vpagen" {
		yaml.Delete(release, "postRenderer")
	}
}

// chartOf returns the chart that a release names. Every state's repositories are Helm's by then.
func (s state) chartOf(disk *source.Disk, release *yaml.Node, all []state) helm.Chart {
	name := cmp.Or(yaml.Text(release, "chart"), yaml.Text(release, "directory"))
	chart := helm.Chart{
		Version:    yaml.Text(release, "version"),
		Prerelease: yaml.Text(release, "devel") == "true", PlainHTTP: yaml.Text(release, "plainHttp") == "true",
	}
	alias, rest, hasAlias := strings.Cut(name, "/")
	switch path := source.Resolve(filepath.Dir(s.file), name); {
	case strings.HasPrefix(name, "oci://"):
		name, digest, _ := strings.Cut(name, "@")
		folder, base := filepath.Split(name)
		base, tag, _ := strings.Cut(base, ":")
		chart.Repository, chart.Name = strings.TrimSuffix(folder, "/"), base
		chart.Version = cmp.Or(digest, tag, chart.Version)
		return chart
	case strings.Contains(name, "://"):
		return helm.Chart{Name: name}
	case !hasAlias, alias == "", strings.HasPrefix(alias, "."), disk.Has(path):
		return helm.Chart{Path: path}
	}
	chart.Repository, chart.Name = "@"+alias, rest
	for _, other := range append(all[:len(all):len(all)], s) {
		for _, repository := range other.Repositories {
			if repository.Name == alias {
				chart.Repository, chart.PlainHTTP = repository.URL, chart.PlainHTTP || repository.PlainHTTP
			}
			if repository.Name == alias && repository.OCI {
				chart.Repository = "oci://" + strings.TrimPrefix(repository.URL, "oci://")
			}
		}
	}
	return chart
}
