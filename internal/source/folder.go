package source

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// contents is what a walk of a folder found.
type contents struct {
	files   []string
	builds  []plannedBuild
	visited map[string]bool
	// unnamed has the builds that are not made, as no path names their folders.
	unnamed []plannedBuild
}

type plannedBuild struct {
	*Site
	*Build
}

func (l *load) folder(root string) error {
	if err := l.enqueueConfig(root); err != nil {
		return err
	}
	found := contents{visited: map[string]bool{}}
	if err := l.walk(&Site{Folder: root, Named: true}, &found); err != nil {
		return err
	}
	// What a build includes is rendered through it, and not again on its own.
	included := map[string]bool{Canonical(filepath.Join(root, ConfigFile)): true}
	for _, build := range found.builds {
		for _, path := range build.Includes {
			included[Canonical(path)] = true
		}
	}
	for _, build := range found.builds {
		if !build.Whole {
			l.below = append(l.below, build.Folder)
		}
		if (build.Named || !included[Canonical(build.Folder)] && !build.Part) && l.firstVisit(build.Folder) {
			l.enqueueBuild(build)
		}
	}
	for _, build := range found.unnamed {
		for _, path := range l.passBy(build, found.files) {
			included[Canonical(path)] = true
		}
	}
	for _, path := range found.files {
		key := Canonical(path)
		l.files[key] = max(l.files[key], skipped)
		if !included[key] && !l.run.IsSetAside(root, path) && l.firstVisit(path) {
			l.enqueue(func() error { return l.folderFile(path) })
		}
	}
	return nil
}

// passBy returns the files to leave unread for a build that is not made. A chart with no templating is read like any folder.
func (l *load) passBy(build plannedBuild, found []string) (unread []string) {
	own := slices.DeleteFunc(slices.Clone(found), func(path string) bool { return !strings.HasPrefix(path, build.Folder+string(filepath.Separator)) })
	hasWorkload := false
	for _, path := range own {
		data, err := l.run.ReadFile(path)
		if err == nil && HoldsObjects(path, data) {
			var documents []*manifest.Document
			documents, err = manifest.Reader{}.Read(path, data)
			hasWorkload = hasWorkload || slices.ContainsFunc(manifest.Items(documents), func(item *manifest.Item) bool { return item.Pods != nil })
		}
		if err != nil {
			l.passed = append(l.passed, build.Build)
			return own
		}
	}
	if !hasWorkload {
		l.passed = append(l.passed, build.Build)
	}
	return nil
}

// walk follows links, which filepath.WalkDir does not: a folder left out in silence would have its VPAs pruned.
func (l *load) walk(site *Site, found *contents) error {
	key := Canonical(site.Folder)
	if found.visited[key] {
		return nil
	}
	found.visited[key], l.hasFolder = true, true
	switch build := l.plan(site); {
	case build == nil:
	case build.OnlyIfNamed && !site.Named:
		if !slices.ContainsFunc(found.unnamed, func(outer plannedBuild) bool { return Contains(outer.Folder, site.Folder) }) {
			found.unnamed = append(found.unnamed, plannedBuild{site, build})
		}
	default:
		found.builds = append(found.builds, plannedBuild{site, build})
		return nil
	}
	entries, err := l.run.ReadDir(site.Folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(site.Folder, entry.Name())
		switch info, err := l.run.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
		case err == nil && info.IsDir():
			if err := l.walk(&Site{Folder: path}, found); err != nil {
				return err
			}
		case IsManifestName(path):
			found.files = append(found.files, path)
		case err != nil && MayBeFolder(path):
			l.enqueueError(l.run.Unreadable(path, err))
		}
	}
	return nil
}

// IsManifestName reports whether a file is read as part of a plain folder.
func IsManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// MayBeFolder judges a link that leads nowhere by its name. Folders have dots too, as in v1.2 or conf.d.
func MayBeFolder(path string) bool {
	files := strings.Fields(".md .txt .rst .adoc .html .pdf .png .jpg .svg .sh .py .go .js .ts .tf .tfvars .toml .lock .log .gz .tgz .zip")
	return !slices.Contains(files, strings.ToLower(filepath.Ext(path)))
}

func (l *load) folderFile(path string) error {
	data, err := l.run.ReadFile(path)
	if err != nil || !HoldsObjects(path, data) {
		return err
	}
	return l.parse(path, data)
}
