package helm

import (
	"cmp"
	"fmt"
	"maps"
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

// Chart says where a chart is: at Path, or else in a repository.
type Chart struct {
	// Path is a folder or an archive.
	Path string
	// Repository is a URL, or "@name" for one that helm knows. It may be empty if a mirror has the chart.
	Repository, Name string
	// Version is one version, a range or a tag. Digest outranks it.
	Version, Digest string
	PlainHTTP       bool
	Prerelease      bool
}

// ChartFile makes a folder a chart.
const ChartFile = "Chart.yaml"

// maxDependencyDepth also ends a cycle of local dependencies.
const maxDependencyDepth = 8

// A bundle is a chart's files with those of its dependencies. It is never changed.
type bundle struct {
	files  source.Files
	digest string
	// folder and read are set for a chart among the user's files.
	folder   string
	read     []string
	findings finding.List
}

func (r *Renderer) load(run *source.Run, chart Chart, depth int) (*bundle, error) {
	if depth > maxDependencyDepth {
		return nil, fmt.Errorf("its dependencies nest deeper than the limit of %d; check them for a cycle", maxDependencyDepth)
	}
	return source.Once(run, fmt.Sprintf("chart %#v %d", chart, depth), func() (*bundle, error) {
		b, home := &bundle{}, run
		path, err := chart.Path, error(nil)
		if path == "" {
			if path, err = mirrorOf(run, chart); path != "" {
				home = run.Anywhere()
			}
		}
		switch {
		case err != nil:
		case path == "":
			b.files, err = r.download(run, chart)
		case home.IsDir(path):
			err = b.readFolder(home, path)
		default:
			err = b.readArchive(home, path)
		}
		if err == nil {
			err = r.addDependencies(home, b, path, depth)
		}
		b.digest = digestOf(b.files)
		return b, err
	})
}

func (b *bundle) readArchive(run *source.Run, path string) error {
	data, err := run.ReadFile(path)
	if err == nil {
		b.files, err = unpack(run.Shown(path), data)
	}
	b.read = []string{run.Shown(path)}
	return err
}

func unpack(name string, archive []byte) (source.Files, error) {
	files, err := source.ReadArchive(name, archive)
	files = files.WithoutTop()
	// It has done its work on packing, and helm would apply it again to the copy.
	delete(files, ".helmignore")
	return files, err
}

// readFolder copies the chart, so that helm follows no link that the run may not, and writes nothing into the user's tree.
func (b *bundle) readFolder(run *source.Run, top string) error {
	b.files, b.folder = source.Files{}, filepath.Dir(run.Shown(filepath.Join(top, ChartFile)))
	rules, _ := run.ReadFile(filepath.Join(top, ".helmignore")) // most charts have none
	size := 0
	var read func(folder string, within []string) error
	read = func(folder string, within []string) error {
		entries, err := run.ReadDir(filepath.Join(top, folder))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			file := filepath.Join(top, name)
			switch isDir := run.IsDir(file); {
			case entry.Name() == ".git", isIgnored(string(rules), name, isDir):
			case isDir && slices.Contains(within, source.Canonical(file)):
			case isDir:
				err = read(name, append(within, source.Canonical(file)))
			default:
				b.read = append(b.read, run.Shown(file))
				b.files[name], err = run.ReadFile(file)
				size += len(b.files[name])
			}
			if err := cmp.Or(err, yaml.CheckInputSize(run.Shown(top), size)); err != nil {
				return err
			}
		}
		return nil
	}
	return read("", []string{source.Canonical(top)})
}

// isIgnored only spares reading: helm applies .helmignore to the copy. So in doubt a file is not ignored.
func isIgnored(rules, name string, isDir bool) bool {
	if strings.Contains(rules, "!") {
		return false
	}
	for line := range strings.Lines(rules) {
		pattern, onlyDirs := strings.CutSuffix(strings.TrimSpace(line), "/")
		subject := name
		if !strings.Contains(pattern, "/") {
			subject = path.Base(name)
		}
		if matched, _ := path.Match(strings.TrimPrefix(pattern, "/"), subject); matched && (isDir || !onlyDirs) {
			return true
		}
	}
	return false
}

// chartMetadata is what is read of Chart.yaml, Chart.lock and their forerunners.
type chartMetadata struct {
	Name         string       `json:"name"`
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
		chart := Chart{Repository: strings.Replace(d.Repository, "alias:", "@", 1), Name: d.Name, Version: string(d.Version)}
		settles := func(l dependency) bool { return l.Name == d.Name && choose([]string{string(l.Version)}, chart) == 0 }
		if i := slices.IndexFunc(locked, settles); i >= 0 && IsRange(chart.Version) {
			chart.Version = string(locked[i].Version)
		}
		if local, isLocal := strings.CutPrefix(d.Repository, "file://"); isLocal && b.folder != "" {
			chart = Chart{Path: source.Resolve(folder, local)}
		} else if IsRange(chart.Version) && b.folder != "" {
			b.findings = append(b.findings, RangeWarning(finding.Position{File: filepath.Join(b.folder, ChartFile)}, chart))
		}
		inner, err := r.load(run, chart, depth+1)
		if err != nil {
			return err
		}
		// Aliases may want one chart in two versions. Helm goes by Chart.yaml, not by the folder's name.
		for name, data := range inner.files {
			b.files[path.Join("charts", inner.digest[:16], name)] = data
		}
		b.read, b.findings = append(b.read, inner.read...), append(b.findings, inner.findings...)
	}
	return nil
}

var archiveName = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+.*)\.tgz$`)

// warnOfStale finds the archive of another version, which helm uses all the same, and a clean checkout may not have.
func (b *bundle) warnOfStale(dependencies []dependency) {
	for _, d := range dependencies {
		var versions []string
		for name := range b.files {
			if match := archiveName.FindStringSubmatch(name); match != nil && match[1] == "charts/"+d.Name {
				versions = append(versions, match[2])
			}
		}
		if b.folder != "" && len(versions) > 0 && choose(versions, Chart{Version: string(d.Version), Prerelease: true}) < 0 {
			b.findings = append(b.findings, checks.VersionRange.Finding(finding.Position{File: filepath.Join(b.folder, ChartFile)}, "run helm dependency update",
				"it asks for %s %s, but the archive of %s under charts is used", d.Name, d.Version, slices.Max(versions)))
		}
	}
}

func hasDependency(files source.Files, wanted string) bool {
	for name := range files {
		if matched, _ := path.Match("charts/*/"+ChartFile, name); matched && readMetadata(files, name).Name == wanted {
			return true
		}
		if match := archiveName.FindStringSubmatch(name); match != nil && match[1] == "charts/"+wanted || name == "charts/"+wanted+".tgz" {
			return true
		}
	}
	return false
}

func digestOf(files source.Files) string {
	var parts [][]byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, []byte(name), files[name])
	}
	return hashOf(parts...)
}
