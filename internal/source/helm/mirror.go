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
	mirror := cmp.Or(run.Mirror(strings.TrimSuffix(chart.Repository, "/")+"/"+chart.Name), run.Mirror(chart.Name), run.Mirror(chart.Repository))
	if mirror == "" {
		return "", nil
	}
	disk := run.Anywhere()
	name := path.Base(chart.Name)
	for _, folder := range []string{filepath.Join(mirror, chart.Name), filepath.Join(mirror, "charts", name), mirror} {
		if disk.Has(filepath.Join(folder, ChartFile)) && (folder == mirror || !disk.Has(filepath.Join(mirror, ChartFile))) {
			return folder, nil
		}
	}
	if !disk.IsDir(mirror) {
		return mirror, nil
	}
	entries, err := disk.ReadDir(mirror)
	var files, versions []string
	for _, entry := range entries {
		if match := archiveName.FindStringSubmatch(entry.Name()); match != nil && match[1] == name {
			files, versions = append(files, entry.Name()), append(versions, match[2])
		}
	}
	if i := choose(versions, chart); i >= 0 {
		return filepath.Join(mirror, files[i]), nil
	}
	return "", cmp.Or(err, error(finding.Errorf(finding.Position{}, "the mirror %s has no chart %s", disk.Shown(mirror), describe(chart)).
		WithFix("put it there, as a folder of that name or as NAME-VERSION.tgz")))
}

func describe(chart Chart) string { return strings.TrimSpace(chart.Name + " " + chart.Version) }
