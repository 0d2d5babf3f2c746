package helm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// An index has the versions of each chart in a repository's index.yaml.
type index map[string][]indexEntry

type indexEntry struct {
	version, url, digest string
}

func parseIndex(text []byte) (index, error) {
	root, err := yaml.ParseOne("index.yaml", text)
	all := index{}
	for name, versions := range yaml.Pairs(yaml.Get(root, "entries")) {
		for _, n := range yaml.Elements(versions) {
			if urls := yaml.Elements(n, "urls"); len(urls) > 0 {
				all[name.Value] = append(all[name.Value], indexEntry{
					version: yaml.Text(n, "version"),
					url:     urls[0].Value,
					digest:  strings.TrimPrefix(strings.ToLower(yaml.Text(n, "digest")), "sha256:"),
				})
			}
		}
	}
	return all, err
}

// find returns the entry that helm would take, or the zero one.
func (x index) find(chart Chart) indexEntry {
	var versions []string
	for _, entry := range x[chart.Name] {
		versions = append(versions, entry.version)
	}
	if i := selectVersion(versions, chart); i >= 0 {
		return x[chart.Name][i]
	}
	return indexEntry{}
}

// publicEntry looks a chart up in a repository that needs no login. It reads the index once for all of its charts,
// where helm would start and read it again for each. The entry's url is absolute.
func publicEntry(run *source.Run, chart Chart) (indexEntry, error) {
	base, err := url.Parse(strings.TrimSuffix(chart.Repository, "/") + "/")
	if err != nil || base.Scheme != "https" && base.Scheme != "http" {
		return indexEntry{}, errors.ErrUnsupported
	}
	x, err := source.Once(run, "index "+base.String(), func() (index, error) {
		text, err := run.Get(base.JoinPath("index.yaml").String(), yaml.MaxObjectBytes, source.DownloadTimeout)
		if err != nil {
			return nil, err
		}
		return parseIndex(text)
	})
	entry := x.find(chart)
	if err != nil || entry.url == "" {
		return entry, cmp.Or(err, errors.ErrUnsupported)
	}
	address, err := base.Parse(entry.url)
	if err == nil {
		entry.url = address.String()
	}
	return entry, err
}

// A knownRepository is one that the user has added to helm. Helm uses its login only when it is called by its name.
type knownRepository struct {
	Name, URL string
	index     index
}

// findKnown brings the repository's index up to date. It returns no name for one that helm does not know.
func (p program) findKnown(run *source.Run, repository string) (knownRepository, error) {
	return source.Once(run, "helm repository "+repository, func() (knownRepository, error) {
		var all []knownRepository
		text, _ := p.run(run.Context(), run, "repo", "list", "--output=json") // fails if there is none
		_ = json.Unmarshal(text, &all)
		i := slices.IndexFunc(all, func(known knownRepository) bool {
			return strings.TrimSuffix(known.URL, "/") == strings.TrimSuffix(repository, "/") ||
				"@"+known.Name == repository
		})
		if i < 0 {
			return knownRepository{}, nil
		}
		known := all[i]
		err := p.download(run, known.URL, "repo", "update", "--", known.Name)
		if errors.Is(err, source.ErrHangs) {
			return known, err // of any other failure, the pull will say more
		}
		// Without the index the chart is not verified, and so not cached.
		folder, _ := p.run(run.Context(), run, "env", "HELM_REPOSITORY_CACHE")
		text, _ = os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), known.Name+"-index.yaml"))
		known.index, _ = parseIndex(text)
		return known, nil
	})
}
