package argocd

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Directory reads a folder of plain manifests as Argo CD does: with hidden files, but through no link to a folder.
type Directory struct {
	Recurse bool
}

// skipMarker anywhere in a file makes Argo CD pass it over.
const skipMarker = "+argocd:skip-file-rendering"

// Plan implements source.Builder, for the plugin. It takes any folder that is named, so it comes last.
func (d Directory) Plan(run *source.Run, site source.Site) *source.Build {
	if !site.Named {
		return nil
	}
	return &source.Build{Kind: "folder", Whole: true, Make: func() (source.Output, error) { return d.read(run, site.Folder) }}
}

// read refuses what Argo CD would have built and vpagen would leave out, since Argo CD prunes what the output lacks.
func (d Directory) read(run *source.Run, top string) (made source.Output, _ error) {
	files, problems := d.list(run, top)
	for _, path := range files {
		data, err := run.ReadFile(path)
		problems = append(problems, finding.From(err)...)
		text, _ := yaml.ToUTF8(path, data) // parsing will say what is wrong
		at := finding.Position{File: path}
		switch {
		case err != nil, bytes.Contains(text, []byte(skipMarker)), run.IsSetAside(top, path):
		case filepath.Ext(path) == ".jsonnet", path == filepath.Join(top, "Chart.yaml"):
			problems = append(problems, finding.Errorf(at, "the plugin builds kustomizations and plain manifests, not Helm charts or Jsonnet").
				WithFix("take this app off the plugin, and list its workloads under targets in another app's config"))
		case kustomize.IsFileName(path):
			problems = append(problems, finding.Errorf(at, "Argo CD builds no kustomization below a plain folder").
				WithFix("list its folder in a kustomization in the app's own folder"))
		case source.HoldsObjects(path, data):
			documents, err := run.Parse(path, data)
			made.Add(source.Output{Documents: documents, Files: []string{path}})
			problems = append(problems, finding.From(err)...)
		}
	}
	return made, problems.Err()
}

func (d Directory) list(run *source.Run, folder string) (files []string, problems finding.List) {
	entries, err := run.ReadDir(folder)
	problems = finding.From(err)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(path)) || kustomize.IsFileName(path)
		switch info, err := run.Stat(path); {
		case entry.IsDir() && d.Recurse && entry.Name() != ".git":
			more, unreadable := d.list(run, path)
			files, problems = append(files, more...), append(problems, unreadable...)
		case err != nil && (isManifest || source.MayBeFolder(path)):
			problems = append(problems, finding.From(source.Unreadable(path, err))...)
		case err == nil && !info.IsDir() && isManifest:
			files = append(files, path)
		}
	}
	return files, problems
}
