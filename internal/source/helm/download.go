package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/lazy"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// download returns a chart of a repository. A fixed version is fetched only once; a range is resolved in every run.
func (r *Renderer) download(run *source.Run, chart Chart) (source.Files, error) {
	from := source.WithoutLogin(chart.Repository)
	what := fmt.Sprintf("chart %s of %.200s", describe(chart), from)
	mirror := "pass --mirror " + chart.Name + "=PATH"
	switch {
	case chart.Repository == "" || strings.HasPrefix(chart.Repository, "file:"):
		return nil, finding.Errorf(finding.Position{}, "chart %s is not here, and has no repository", describe(chart)).
			WithFix("add it, or " + mirror)
	case r.NoDownloads:
		return nil, finding.Errorf(finding.Position{}, "%s: remote resources are turned off", what).
			WithFix(kustomize.FixAllowRemote)
	}
	key := hashOf(strings.TrimSuffix(from, "/"), chart.Name, chart.Version, chart.Digest,
		strconv.FormatBool(chart.Prerelease))
	archive, cached := downloads.get(key)
	switch {
	case cached && (run.Offline || chart.Digest != "" || !IsRange(chart.Version)):
		return unpack(what, archive)
	case run.Offline:
		return nil, finding.Errorf(finding.Position{}, "%s is not in the cache", what).
			WithFix("run once without --offline, or " + mirror)
	case cached:
		mirror += ", or --offline for the copy in the cache"
	}
	// With no helm there is no point in a download.
	if _, err := findHelm(run); err != nil {
		return nil, err
	}
	archive, err := fetchAnonymously(run, chart)
	if err != nil {
		archive, err = pull(run, chart)
	}
	if err != nil {
		cause := source.WithoutLogin(err.Error())
		return nil, finding.Errorf(finding.Position{}, "cannot download %s: %.600s", what, cause).
			WithFix("check the name, the network and helm's login, or " + mirror)
	}
	files, err := unpack(what, archive)
	if err == nil {
		downloads.put(key, archive)
	}
	return files, err
}

// pull has helm fetch a chart, with its logins, certificates and plugins.
func pull(run *source.Run, chart Chart) ([]byte, error) {
	folder, err := run.TempDir()
	if err != nil {
		return nil, err
	}
	flags, reference := pullArguments(run, chart)
	try := func(more ...string) error {
		args := slices.Concat([]string{"pull", "--destination=" + folder}, flags, more, []string{"--", reference})
		_, err := runHelm(run, args...)
		return err
	}
	err = try()
	if err != nil && isLoopbackRegistry(chart.Repository) {
		err = try("--plain-http")
	}
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if len(entries) != 1 {
		return nil, errors.Join(errors.New("helm pull left no archive"), err)
	}
	return (&source.Disk{}).ReadFile(filepath.Join(folder, entries[0].Name()))
}

var validTag = lazy.Regexp(`^\w[\w.-]*$`)

func pullArguments(run *source.Run, chart Chart) (flags []string, reference string) {
	if chart.PlainHTTP {
		flags = append(flags, "--plain-http")
	}
	if chart.Prerelease {
		flags = append(flags, "--devel")
	}
	version := "--version=" + chart.Version
	if strings.HasPrefix(chart.Repository, "oci://") {
		reference = strings.TrimSuffix(chart.Repository, "/") + "/" + chart.Name
		switch _, err := semver.NewConstraint(chart.Version); {
		case chart.Digest != "":
			return flags, reference + "@" + chart.Digest
		case err != nil && validTag().MatchString(chart.Version):
			return flags, reference + ":" + chart.Version
		}
		return append(flags, version), reference
	}
	if name := repositoryName(run, chart.Repository); name != "" {
		return append(flags, version), name + "/" + chart.Name
	}
	return append(flags, version, "--repo="+chart.Repository), chart.Name
}

// repositoryName returns the name under which the user has added a repository, with its index up to date, or "".
// Helm uses a repository's login only when it is called by that name.
func repositoryName(run *source.Run, repository string) string {
	name, _ := source.Once(run, "helm repository "+repository, func() (string, error) {
		var known []struct{ Name, URL string }
		text, _ := runHelm(run, "repo", "list", "--output=json") // fails if there is none
		_ = json.Unmarshal(text, &known)
		for _, entry := range known {
			sameURL := strings.TrimSuffix(entry.URL, "/") == strings.TrimSuffix(repository, "/")
			if sameURL || "@"+entry.Name == repository {
				_, _ = runHelm(run, "repo", "update", "--", entry.Name) // the pull will say what is wrong
				return entry.Name, nil
			}
		}
		return "", nil
	})
	return name
}

// isLoopbackRegistry reports whether a registry is on this machine, where container engines do not require TLS either.
func isLoopbackRegistry(repository string) bool {
	address, err := url.Parse(repository)
	if err != nil || address.Scheme != "oci" {
		return false
	}
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}
