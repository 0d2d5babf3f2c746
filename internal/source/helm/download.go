package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	check := func(files source.Files) error {
		if readMetadata(files.WithoutTop(), ChartFile).Name != "" {
			return nil
		}
		return fmt.Errorf("it is no chart, as it has no %s with a name", ChartFile)
	}
	var files source.Files
	var err error
	if strings.HasPrefix(chart.Repository, "oci://") {
		files, err = run.Pull(chart.InRegistry(), check)
	} else {
		files, err = fromIndex(run, chart, check)
	}
	fix := "check the name, the network and helm's login, or "
	switch _, isExplained := errors.AsType[finding.Finding](err); {
	case err == nil, isExplained:
		return chartIn(files), err
	case errors.Is(err, source.ErrOffline):
		return nil, finding.Errorf(finding.Position{}, "%s is not in the cache", what).
			WithFix("run once without --offline, or " + mirror)
	case errors.Is(err, errWrongDigest):
		fix = "have the repository's owner publish it again, or "
	case IsRange(chart.Version):
		mirror += ", or --offline for any copy in the cache"
	}
	cause := source.WithoutLogin(err.Error())
	return nil, finding.Errorf(finding.Position{}, "cannot download %s: %.600s", what, cause).WithFix(fix + mirror)
}

// fromIndex is source.Run.Pull for a repository with an index.
func fromIndex(run *source.Run, chart Chart, check func(source.Files) error) (source.Files, error) {
	key := cache.Key(verifiedFormat, strings.TrimSuffix(source.WithoutLogin(chart.Repository), "/"), chart.Name,
		chart.Version, fmt.Sprint(chart.Prerelease, chart.Host == ByFlux))
	archive, cached := cache.Charts.Get(key)
	switch {
	case cached && (run.Offline || !IsRange(chart.Version)):
		return source.ReadArchive("its download", archive)
	case run.Offline:
		return nil, source.ErrOffline
	}
	// With no helm there is no point in a download.
	helm, err := findHelm(run)
	if err != nil {
		return nil, err
	}
	archive, verified, err := helm.fetch(run, chart)
	if err != nil {
		return nil, err
	}
	files, err := source.ReadArchive("its download", archive)
	if err == nil {
		err = check(files)
	}
	if err == nil && verified {
		run.Store(cache.Charts, key, archive)
	}
	return files, err
}

// verifiedFormat is in the key of each archive that was checked before it was stored.
const verifiedFormat = "verified"

var errWrongDigest = errors.New("its archive does not have the digest that the repository's index gives")

// fetch returns a chart's archive, and whether a digest vouches for it. helm does not check that.
func (p program) fetch(run *source.Run, chart Chart) (archive []byte, verified bool, err error) {
	entry, err := publicEntry(run, chart)
	if err == nil {
		archive, err = run.Get(entry.url, yaml.MaxInputBytes, source.DownloadTimeout)
	}
	if err != nil && !errors.Is(err, source.ErrHangs) {
		var known knownRepository
		if known, err = p.findKnown(run, chart.Repository); err != nil {
			return nil, false, err
		}
		entry = cmp.Or(known.index.find(chart), entry)
		chart.Version = cmp.Or(entry.version, chart.Version)
		archive, err = p.pull(run, chart, known)
	}
	if err == nil && entry.digest != "" && fmt.Sprintf("%x", sha256.Sum256(archive)) != entry.digest {
		err = errWrongDigest
	}
	return archive, entry.digest != "", err
}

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
	args := []string{"pull", "--destination=" + folder, "--version=" + chart.within()}
	if known.Name != "" {
		args = append(args, "--", known.Name+"/"+chart.Name)
	} else {
		args = append(args, "--repo="+chart.Repository, "--", chart.Name)
	}
	if err := p.download(run, cmp.Or(known.URL, chart.Repository), args...); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if len(entries) != 1 {
		return nil, errors.Join(errors.New("helm pull left no archive"), err)
	}
	return (&source.Disk{}).ReadFile(filepath.Join(folder, entries[0].Name()))
}
