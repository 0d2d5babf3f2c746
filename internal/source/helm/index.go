package helm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// httpClient has its own transport, since the default one carries the limits for kustomize.
var httpClient = &http.Client{Timeout: time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}}

// indexEntry is one version of a chart in a repository's index.yaml.
type indexEntry struct {
	version, url, digest string
}

var errNeedsHelm = errors.New("this is for helm to fetch")

// fetchAnonymously gets a chart from a repository that needs no login. It reads the index once for all of its charts,
// where helm would start and read it again for each. On any error the caller leaves the chart to helm.
func fetchAnonymously(run *source.Run, chart Chart) ([]byte, error) {
	base, err := url.Parse(strings.TrimSuffix(chart.Repository, "/") + "/")
	if err != nil || base.Scheme != "https" && base.Scheme != "http" || base.RawQuery != "" {
		return nil, errNeedsHelm
	}
	read := func() (map[string][]indexEntry, error) { return readIndex(base) }
	index, err := source.Once(run, "index "+base.String(), read)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, entry := range index[chart.Name] {
		versions = append(versions, entry.version)
	}
	i := selectVersion(versions, chart)
	if i < 0 {
		return nil, errNeedsHelm
	}
	entry := index[chart.Name][i]
	address, err := base.Parse(entry.url)
	if err != nil {
		return nil, err
	}
	archive, err := get(address, yaml.MaxInputBytes)
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(archive)) != entry.digest {
		return nil, errNeedsHelm
	}
	return archive, err
}

func readIndex(base *url.URL) (map[string][]indexEntry, error) {
	text, err := get(base.JoinPath("index.yaml"), yaml.MaxObjectBytes)
	if err != nil {
		return nil, err
	}
	root, err := yaml.ParseOne("index.yaml", text)
	index := map[string][]indexEntry{}
	for name, versions := range yaml.Pairs(yaml.Get(root, "entries")) {
		for _, n := range yaml.Elements(versions) {
			if urls := yaml.Elements(n, "urls"); len(urls) > 0 {
				index[name.Value] = append(index[name.Value], indexEntry{
					version: yaml.Text(n, "version"),
					url:     urls[0].Value,
					digest:  yaml.Text(n, "digest"),
				})
			}
		}
	}
	return index, err
}

func get(address *url.URL, limit int) ([]byte, error) {
	response, err := httpClient.Get(address.String())
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errNeedsHelm
	}
	return yaml.ReadAll(response.Body, address.Redacted(), limit)
}
