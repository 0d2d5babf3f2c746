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
	// AnyChart takes every folder with a Chart.yaml, as Argo CD does. Otherwise one that needs no Helm is read as plain manifests.
	AnyChart bool
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, site *source.Site) *source.Build {
	if site.Item != nil {
		return nil
	}
	file := filepath.Join(site.Folder, ChartFile)
	if isArchive := site.Named && filepath.Ext(site.Folder) == ".tgz" && !run.IsDir(site.Folder); isArchive {
		file = site.Folder
	} else if !b.isChart(run, site.Folder) {
		return nil
	}
	return &source.Build{
		Kind: Kind, File: file, Whole: true, OnlyIfNamed: true,
		Make: func() (source.Output, error) {
			at := finding.Position{File: file}
			made, err := b.build(run, site.Folder, at)
			made.Findings = made.Findings.At(at)
			return made, finding.From(err).At(at).Err()
		},
	}
}

func (b Builder) isChart(run *source.Run, folder string) bool {
	if !run.Has(filepath.Join(folder, ChartFile)) {
		return false
	}
	data, _ := run.ReadFile(filepath.Join(folder, ChartFile)) // building it will say what is wrong
	return b.AnyChart || len(readMetadata(source.Files{ChartFile: data}, ChartFile).Dependencies) > 0 ||
		run.Has(filepath.Join(folder, "charts")) || run.Has(filepath.Join(folder, "requirements.yaml")) || isTemplated(run, filepath.Join(folder, "templates"))
}

func isTemplated(run *source.Run, templates string) (found bool) {
	_ = run.Walk(templates, func(name string, entry fs.DirEntry) bool { // a chart need have none
		if !found && !entry.IsDir() && source.IsManifestName(name) {
			data, _ := run.ReadFile(filepath.Join(templates, name)) // reading it as a manifest will say what is wrong
			found = bytes.Contains(data, []byte("{{"))
		}
		return !found
	})
	return found
}

func (b Builder) build(run *source.Run, folder string, at finding.Position) (source.Output, error) {
	release := b.Release
	release.Path = folder
	for i, file := range b.ValueFiles {
		data, err := run.ReadNamed(file)
		if err == nil {
			_, err = ParseValues(data)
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
