package source

import (
	"path/filepath"
	"slices"
	"strings"
)

// contents is what a walk of a folder found.
type contents struct {
	files   []string
	builds  []plannedBuild
	visited map[string]bool
}

type plannedBuild struct {
	Site
	*Build
}

func (l *load) folder(root string) error {
	if err := l.configs.offerFolder(l.run.Disk, root); err != nil {
		return err
	}
	found := contents{visited: map[string]bool{}}
	if err := l.walk(Site{Folder: root, Named: true}, &found); err != nil {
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
			l.report(l.build(build))
		}
	}
	for _, path := range found.files {
		key := Canonical(path)
		l.files[key] = max(l.files[key], skipped)
		if !included[key] && !l.run.IsSetAside(root, path) && l.firstVisit(path) {
			l.report(l.folderFile(path))
		}
	}
	return nil
}

func (l *load) build(build plannedBuild) error {
	// A build reads only what it is told to, and would pass over the folder's config.
	l.report(l.configs.offerFolder(l.run.Disk, build.Folder))
	made, err := build.Make()
	for _, config := range made.Configs {
		l.configs.offer(config)
	}
	l.Documents, l.Builds = append(l.Documents, made.Documents...), append(l.Builds, made)
	return err
}

// walk follows links, which filepath.WalkDir does not: a folder left out in silence would have its VPAs pruned.
func (l *load) walk(site Site, found *contents) error {
	key := Canonical(site.Folder)
	if found.visited[key] {
		return nil
	}
	found.visited[key], l.folders[key] = true, true
	if build := l.plan(site); build != nil {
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
			if err := l.walk(Site{Folder: path}, found); err != nil {
				return err
			}
		case isManifestName(path):
			found.files = append(found.files, path)
		case err != nil && MayBeFolder(path):
			l.report(Unreadable(path, err))
		}
	}
	return nil
}

func isManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// MayBeFolder judges a link that leads nowhere by its name. Folders have dots too, as in v1.2 or conf.d.
func MayBeFolder(path string) bool {
	files := []string{".md", ".txt", ".rst", ".adoc", ".html", ".pdf", ".png", ".jpg", ".svg", ".sh", ".py", ".log", ".env"}
	return !slices.Contains(files, strings.ToLower(filepath.Ext(path)))
}

func (l *load) folderFile(path string) error {
	data, err := l.run.ReadFile(path)
	if err != nil || !HoldsObjects(path, data) {
		return err
	}
	return l.parse(path, data)
}
