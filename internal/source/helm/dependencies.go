package helm

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// maxDependencyDepth also ends a cycle of local dependencies.
const maxDependencyDepth = 8

// chartMetadata is what is read of Chart.yaml, Chart.lock and the older requirements files.
type chartMetadata struct {
	Name         string       `json:"name"`
	Version      yaml.Scalar  `json:"version"`
	Type         string       `json:"type"`
	Dependencies []dependency `json:"dependencies"`
}

type dependency struct {
	Name       string      `json:"name"`
	Alias      string      `json:"alias"`
	Version    yaml.Scalar `json:"version"`
	Repository string      `json:"repository"`
}

func readMetadata(files source.Files, names ...string) (m chartMetadata) {
	for _, name := range names {
		_ = sigsyaml.Unmarshal(files[name], &m) // what is malformed is for helm to refuse
	}
	return m
}

// addDependencies does what helm dependency build would, for those that the chart lacks.
func (r *Renderer) addDependencies(run *source.Run, b *bundle, folder string, depth int) error {
	locked := readMetadata(b.files, "requirements.lock", "Chart.lock").Dependencies
	all := readMetadata(b.files, ChartFile, "requirements.yaml").Dependencies
	b.warnOfStale(all)
	for _, d := range slices.DeleteFunc(all, func(d dependency) bool { return hasDependency(b.files, d.Name) }) {
		repository := strings.Replace(d.Repository, "alias:", "@", 1)
		chart := Chart{Repository: repository, Name: d.Name, Version: string(d.Version)}
		pins := func(l dependency) bool {
			return l.Name == d.Name && selectVersion([]string{string(l.Version)}, chart) == 0
		}
		if i := slices.IndexFunc(locked, pins); i >= 0 && IsRange(chart.Version) {
			chart.Version = string(locked[i].Version)
		}
		if local, isLocal := strings.CutPrefix(d.Repository, "file://"); isLocal && b.folder != "" {
			chart = Chart{Path: source.Resolve(folder, local)}
		} else if IsRange(chart.Version) && b.folder != "" {
			b.findings = append(b.findings, RangeWarning(b.position(), chart))
		}
		inner, err := r.load(run, chart, depth+1)
		if err != nil {
			return err
		}
		b.accept(d, string(readMetadata(inner.files, ChartFile).Version))
		// Aliases may want one chart in two versions. Helm goes by Chart.yaml, not by the folder's name.
		for name, data := range inner.files {
			b.files[path.Join("charts", inner.digest[:16], name)] = data
		}
		b.read = append(b.read, inner.read...)
		b.findings = append(b.findings, inner.findings...)
	}
	return nil
}

// accept makes a chart ask for the version that it got, as from a mirror. Otherwise helm would drop the dependency's
// alias and its condition.
func (b *bundle) accept(d dependency, version string) {
	if selectVersion([]string{version}, Chart{Version: string(d.Version)}) == 0 {
		return
	}
	for _, name := range []string{ChartFile, "requirements.yaml"} {
		root, _ := yaml.ParseOne(name, b.files[name]) // what is malformed is for helm to refuse
		for _, n := range yaml.Elements(root, "dependencies") {
			if yaml.Text(n, "name") == d.Name && yaml.Text(n, "alias") == d.Alias {
				yaml.Set(n, "version", yaml.String(version))
				b.files[name], _ = yaml.Encode(root) // it was parsed
			}
		}
	}
}

func (b *bundle) position() finding.Position {
	return finding.Position{File: filepath.Join(b.folder, ChartFile)}
}

var archiveName = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+.*)\.tgz$`)

// archiveVersion returns the version in a file's name if that is CHART-VERSION.tgz.
func archiveVersion(file, chart string) (version string, found bool) {
	match := archiveName.FindStringSubmatch(file)
	if match == nil || match[1] != chart {
		return "", false
	}
	return match[2], true
}

// warnOfStale warns of a dependency's archive that has the wrong version. helm uses it anyway, and a clean checkout
// may not have it.
func (b *bundle) warnOfStale(dependencies []dependency) {
	for _, d := range dependencies {
		var versions []string
		for name := range b.files {
			if version, found := archiveVersion(name, "charts/"+d.Name); found {
				versions = append(versions, version)
			}
		}
		wanted := Chart{Version: string(d.Version), Prerelease: true}
		if b.folder != "" && len(versions) > 0 && selectVersion(versions, wanted) < 0 {
			b.findings = append(b.findings, checks.VersionRange.Finding(b.position(), "run helm dependency update",
				"it asks for %s %s, but the archive of %s under charts is used",
				d.Name, d.Version, slices.Max(versions)))
		}
	}
}

func hasDependency(files source.Files, wanted string) bool {
	for name := range files {
		isMetadata, _ := path.Match("charts/*/"+ChartFile, name)
		if isMetadata && readMetadata(files, name).Name == wanted {
			return true
		}
		if _, isArchive := archiveVersion(name, "charts/"+wanted); isArchive || name == "charts/"+wanted+".tgz" {
			return true
		}
	}
	return false
}
