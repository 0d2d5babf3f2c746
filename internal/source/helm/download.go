package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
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
	key := cache.Key(verifiedFormat, strings.TrimSuffix(from, "/"), chart.Name, chart.Version, chart.Digest,
		strconv.FormatBool(chart.Prerelease))
	archive, cached := cache.Charts.Get(key)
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
	helm, err := findHelm(run)
	if err != nil {
		return nil, err
	}
	archive, verified, err := helm.fetch(run, chart)
	if err != nil {
		fix := "check the name, the network and helm's login, or "
		if errors.Is(err, errWrongDigest) {
			fix = "have the repository's owner publish it again, or "
		}
		cause := source.WithoutLogin(err.Error())
		return nil, finding.Errorf(finding.Position{}, "cannot download %s: %.600s", what, cause).WithFix(fix + mirror)
	}
	files, err := unpack(what, archive)
	if err == nil && readMetadata(files, ChartFile).Name == "" {
		err = finding.Errorf(finding.Position{}, "%s is no chart, as it has no %s with a name", what, ChartFile).
			WithFix("check what the repository serves, or " + mirror)
	}
	if err == nil && verified {
		run.Store(cache.Charts, key, archive)
	}
	return files, err
}

// verifiedFormat is in the key of each archive that was checked before it was stored.
const verifiedFormat = "verified"

var errWrongDigest = errors.New("its archive does not have the digest that the repository's index gives")

// fetch returns a chart's archive, and whether a digest vouches for it. helm checks a registry's, but not an index's.
func (p program) fetch(run *source.Run, chart Chart) (archive []byte, verified bool, err error) {
	entry, err := publicEntry(run, chart)
	if err == nil {
		archive, err = run.Get(entry.url, yaml.MaxInputBytes, source.DownloadTimeout)
	}
	if err != nil && !errors.Is(err, source.ErrHangs) {
		var known knownRepository
		if !isOCI(chart.Repository) {
			if known, err = p.findKnown(run, chart.Repository); err != nil {
				return nil, false, err
			}
		}
		entry = cmp.Or(known.index.find(chart), entry)
		archive, err = p.pull(run, chart, known)
	}
	if err == nil && entry.digest != "" && fmt.Sprintf("%x", sha256.Sum256(archive)) != entry.digest {
		err = errWrongDigest
	}
	return archive, entry.digest != "" || isOCI(chart.Repository), err
}

func isOCI(repository string) bool { return strings.HasPrefix(repository, "oci://") }

// download runs a command of helm's that talks to a repository.
func (p program) download(run *source.Run, repository string, args ...string) error {
	return run.Download(repository, source.DownloadTimeout, func(ctx context.Context) error {
		_, err := p.run(ctx, run, args...)
		return err
	})
}

// pull has helm fetch a chart, with its logins, certificates and plugins.
func (p program) pull(run *source.Run, chart Chart, known knownRepository) ([]byte, error) {
	folder, err := run.TempDir()
	if err != nil {
		return nil, err
	}
	flags, reference := pullArguments(chart, known.Name)
	try := func(more ...string) error {
		args := slices.Concat([]string{"pull", "--destination=" + folder}, flags, more, []string{"--", reference})
		return p.download(run, cmp.Or(known.URL, chart.Repository), args...)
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

var validTag = regexp.MustCompile(`^\w[\w.-]*$`)

func pullArguments(chart Chart, knownAs string) (flags []string, reference string) {
	if chart.PlainHTTP {
		flags = append(flags, "--plain-http")
	}
	if chart.Prerelease {
		flags = append(flags, "--devel")
	}
	version := "--version=" + chart.Version
	if isOCI(chart.Repository) {
		reference = strings.TrimSuffix(chart.Repository, "/") + "/" + chart.Name
		switch _, err := semver.NewConstraint(chart.Version); {
		case chart.Digest != "":
			return flags, reference + "@" + chart.Digest
		case err != nil && validTag.MatchString(chart.Version):
			return flags, reference + ":" + chart.Version
		}
		return append(flags, version), reference
	}
	if knownAs != "" {
		return append(flags, version), knownAs + "/" + chart.Name
	}
	return append(flags, version, "--repo="+chart.Repository), chart.Name
}

// isLoopbackRegistry reports whether a registry is on this machine, where container engines do not require TLS either.
func isLoopbackRegistry(repository string) bool {
	address, err := url.Parse(repository)
	if err != nil || address.Scheme != "oci" {
		return false
	}
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}
