package argocd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gobwas/glob"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A directory reads a folder of plain manifests as Argo CD does: with hidden files, but through no link to a folder.
type directory struct {
	Recurse bool `json:"recurse"`
	// Include and Exclude are globs in which a star also matches a slash.
	Include      string `json:"include"`
	Exclude      string `json:"exclude"`
	AnyExtension bool   `json:"disableExtensionFilter"`
}

// SkipMarker anywhere in a file makes Argo CD skip it.
const SkipMarker = "+argocd:skip-file-rendering"

// Plan implements source.Builder, for the plugin. It takes any folder that is named, so it comes last.
func (d directory) Plan(run *source.Run, req *source.Request) *source.Build {
	if !req.Named {
		return nil
	}
	return &source.Build{
		CoversSubfolders: true,
		Make:             func() (source.Output, error) { return d.read(run, req.Folder, nil) },
	}
}

// read takes the step of the Application, or nil for the plugin. The plugin refuses what Argo CD would have built
// and vpagen would leave out, since Argo CD prunes what the output lacks.
func (d directory) read(run *source.Run, top string, step *kube.Step) (made source.Output, _ error) {
	files, err := d.list(run, top)
	problems := finding.From(err)
	for _, path := range files {
		data, err := run.ReadFile(path)
		problems = append(problems, finding.From(err)...)
		at := finding.Position{File: run.DisplayPath(path)}
		text, _ := yaml.ToUTF8(at.File, data) // parsing will say what is wrong
		made.Files = append(made.Files, at.File)
		switch isJsonnet := filepath.Ext(path) == ".jsonnet"; {
		case err != nil, bytes.Contains(text, []byte(SkipMarker)), run.IsConfigOrOutput(top, path):
		case isJsonnet && step != nil:
			warning := source.Unseen(source.FixListUnderTargets, "%s is Jsonnet", at.File)
			problems = append(problems, finding.From(warning)...)
		case isJsonnet:
			problems = append(problems, finding.Errorf(at,
				"the plugin builds charts, kustomizations and plain manifests, not Jsonnet").
				WithFix("take this app off the plugin, and list its workloads under targets in another app's config"))
		case kustomize.IsFileName(path) && step == nil:
			problems = append(problems, finding.Errorf(at, "Argo CD builds no kustomization below a plain folder").
				WithFix("list its folder in a kustomization in the app's own folder"))
		case !kustomize.IsFileName(path) && source.HoldsObjects(at.File, data),
			step == nil && source.HoldsConfig(at.File, data):
			documents, err := run.Parse(at.File, data)
			made.Documents = append(made.Documents, documents...)
			problems = append(problems, finding.From(err)...)
		}
	}
	if step != nil {
		step.Files = append(step.Files, made.Files...)
		for _, o := range manifest.Objects(made.Documents) {
			o.Origin = &kube.Origin{Step: step, Written: new(*o)}
		}
	}
	return made, problems.Err()
}

var extensions = []string{".yaml", ".yml", ".json", ".jsonnet"}

func (d directory) list(run *source.Run, top string) (files []string, _ error) {
	include, errInclude := glob.Compile(cmp.Or(d.Include, "*"))
	exclude, errExclude := glob.Compile(cmp.Or(d.Exclude, "/"))
	if err := cmp.Or(errInclude, errExclude); err != nil {
		return nil, fmt.Errorf("directory has a malformed glob: %w; correct it", err)
	}
	var errs []error
	err := run.Walk(top, func(name string, entry fs.DirEntry) bool {
		path := filepath.Join(top, name)
		isManifest := d.AnyExtension || slices.Contains(extensions, filepath.Ext(path)) || kustomize.IsFileName(path)
		switch info, err := run.Stat(path); {
		case entry.IsDir(), !include.Match(name), exclude.Match(name):
		case err != nil && (isManifest || source.MayBeFolder(path)):
			errs = append(errs, run.Unreadable(path, err))
		case err == nil && !info.IsDir() && isManifest:
			files = append(files, path)
		}
		return d.Recurse
	})
	return files, errors.Join(append(errs, err)...)
}
