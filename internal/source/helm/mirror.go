package helm

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
)

// HasMirror reports whether a mirror stands for a chart.
func HasMirror(run *source.Run, chart Chart) bool {
	path, _ := mirrorOf(run, chart)
	return path != ""
}

// mirrorOf returns the folder or archive that stands for a chart, or "". A mirror is the chart itself, whatever
// its version, or else a folder with several: as folders, or as archives that are named for their versions.
func mirrorOf(run *source.Run, chart Chart) (string, error) {
	url := strings.TrimSuffix(chart.Repository, "/") + "/" + chart.Name
	mirror := cmp.Or(run.Mirror(url), run.Mirror(chart.Name), run.Mirror(chart.Repository))
	if mirror == "" {
		return "", nil
	}
	disk := run.Anywhere()
	name := path.Base(chart.Name)
	for _, folder := range []string{mirror, filepath.Join(mirror, chart.Name), filepath.Join(mirror, "charts", name)} {
		if disk.Has(filepath.Join(folder, ChartFile)) {
			return folder, nil
		}
	}
	if !disk.IsDir(mirror) {
		return mirror, nil
	}
	entries, err := disk.ReadDir(mirror)
	if err != nil {
		return "", err
	}
	var files, versions []string
	for _, entry := range entries {
		if version, found := archiveVersion(entry.Name(), name); found {
			files = append(files, entry.Name())
			versions = append(versions, version)
		}
	}
	if i := selectVersion(versions, chart); i >= 0 {
		return filepath.Join(mirror, files[i]), nil
	}
	shown := disk.DisplayPath(mirror)
	return "", finding.Errorf(finding.Position{}, "the mirror %s has no chart %s", shown, describe(chart)).
		WithFix("put it there, as a folder of that name or as NAME-VERSION.tgz")
}

func describe(chart Chart) string { return strings.TrimSpace(chart.Name + " " + chart.Version) }
