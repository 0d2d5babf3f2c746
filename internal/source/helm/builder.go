package helm

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
)

// Builder builds a chart that a path names.
type Builder struct {
	*Renderer
	// Release has all but the chart and the values, which are in the files of ValueFiles.
	Release    Release
	ValueFiles []string
	// AnyChart takes every folder with a Chart.yaml, as Argo CD does. Otherwise a chart that needs no Helm is read
	// as plain manifests.
	AnyChart bool
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, req *source.Request) *source.Build {
	if req.Item != nil {
		return nil
	}
	file := filepath.Join(req.Folder, ChartFile)
	if req.Named && filepath.Ext(req.Folder) == ".tgz" && !run.IsDir(req.Folder) {
		file = req.Folder
	} else if !b.isChart(run, req.Folder) {
		return nil
	}
	return &source.Build{
		Kind:             Kind,
		File:             file,
		CoversSubfolders: true,
		OnlyIfNamed:      true,
		Make: func() (source.Output, error) {
			at := finding.Position{File: file}
			made, err := b.build(run, req.Folder, at)
			made.Findings = made.Findings.At(at)
			return made, finding.From(err).At(at).Err()
		},
	}
}

func (b Builder) isChart(run *source.Run, folder string) bool {
	if !run.Has(filepath.Join(folder, ChartFile)) {
		return false
	}
	if b.AnyChart {
		return true
	}
	data, _ := run.ReadFile(filepath.Join(folder, ChartFile)) // building it will say what is wrong
	hasDependencies := len(readMetadata(source.Files{ChartFile: data}, ChartFile).Dependencies) > 0 ||
		run.Has(filepath.Join(folder, "charts")) || run.Has(filepath.Join(folder, "requirements.yaml"))
	return hasDependencies || isTemplated(run, filepath.Join(folder, "templates"))
}

func isTemplated(run *source.Run, templates string) (found bool) {
	// A chart need have no templates, and a file that cannot be read is reported when it is read as a manifest.
	_ = run.Walk(templates, func(name string, entry fs.DirEntry) bool {
		if !found && !entry.IsDir() && source.IsManifestName(name) {
			data, _ := run.ReadFile(filepath.Join(templates, name))
			found = bytes.Contains(data, []byte("{{"))
		}
		return !found
	})
	return found
}

func (b Builder) build(run *source.Run, folder string, at finding.Position) (source.Output, error) {
	release := b.Release
	release.Path, release.Upgraded = folder, run.Cluster.Name != ""
	for i, file := range b.ValueFiles {
		data, err := run.ReadNamed(file)
		if err == nil {
			err = CheckValues(file, data)
		}
		if err != nil {
			return source.Output{}, finding.From(err).At(finding.Position{File: file})
		}
		release.Values = append(release.Values, Values{Data: data})
		release.Layers = append(release.Layers, source.Layer{Data: data, File: file, Rank: i})
	}
	rendered, err := b.Render(run, release)
	rendered.Files = slices.Concat(rendered.Files, b.ValueFiles)
	rendered.Place(&kube.Step{Kind: Kind, Position: at}, false)
	return rendered.Output, err
}
