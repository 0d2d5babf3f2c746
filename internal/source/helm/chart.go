package helm

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cache"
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
	// Version is one version, a range or a tag, which the Host resolves.
	Version    string
	Host       Host
	PlainHTTP  bool
	Prerelease bool
	// Artifact is set where a host names the chart as one. The fields above then only find a mirror.
	Artifact source.Artifact
}

// ChartFile makes a folder a chart.
const ChartFile = "Chart.yaml"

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
		return nil, fmt.Errorf("its dependencies nest deeper than the limit of %d; check them for a cycle",
			maxDependencyDepth)
	}
	key := fmt.Sprintf("chart %#v %d", chart, depth)
	if chart.Path != "" {
		key += run.FilterKey()
	}
	return source.Once(run, key, func() (*bundle, error) {
		b := &bundle{}
		reader := run
		path := chart.Path
		var err error
		if path == "" {
			path, err = mirrorOf(run, chart)
			if path != "" {
				reader = run.Anywhere()
			}
		}
		switch {
		case err != nil:
		case path == "":
			b.files, err = r.download(run, chart)
		case reader.IsDir(path):
			err = b.readFolder(reader, path)
		default:
			err = b.readArchive(reader, path)
		}
		if err == nil {
			err = r.addDependencies(reader, b, path, depth)
		}
		b.digest = digestOf(b.files)
		return b, err
	})
}

func (b *bundle) readArchive(run *source.Run, path string) error {
	data, err := run.ReadFile(path)
	if err == nil {
		b.files, err = unpack(run.DisplayPath(path), data)
	}
	b.read = []string{run.DisplayPath(path)}
	return err
}

func unpack(name string, archive []byte) (source.Files, error) {
	files, err := source.ReadArchive(name, archive)
	return chartIn(files), err
}

func chartIn(archive source.Files) source.Files {
	files := archive.WithoutTop()
	// .helmignore was applied when the chart was packed, and helm would apply it again to the copy.
	delete(files, ".helmignore")
	return files
}

// readFolder copies the chart, so that helm follows no link out of the roots, and writes nothing into the user's tree.
func (b *bundle) readFolder(run *source.Run, top string) error {
	b.files = source.Files{}
	b.folder = filepath.Dir(run.DisplayPath(filepath.Join(top, ChartFile)))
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
				b.read = append(b.read, run.DisplayPath(file))
				b.files[name], err = run.ReadFile(file)
				size += len(b.files[name])
			}
			if err := cmp.Or(err, yaml.CheckInputSize(run.DisplayPath(top), size)); err != nil {
				return err
			}
		}
		return nil
	}
	return read("", []string{source.Canonical(top)})
}

// isIgnored only saves reading, as helm applies .helmignore to the copy. So in doubt a file is not ignored.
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

func digestOf(files source.Files) string {
	var parts [][]byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, []byte(name), files[name])
	}
	return cache.Key(parts...)
}
