package source

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// ToolFolders have copies of other people's files.
var ToolFolders = []string{".cache", ".terraform", ".terragrunt-cache", ".venv", ".direnv", "node_modules"}

// contents is what a walk of a folder found.
type contents struct {
	files   []string
	builds  []plannedBuild
	visited map[string]bool
	// unnamed has the builds that are not made, as no path names their folders.
	unnamed []plannedBuild
}

type plannedBuild struct {
	*Request
	*Build
}

// addFolder queues the builds and the files in and below a folder that a path names.
func (l *load) addFolder(root string) error {
	if err := l.enqueueConfig(root); err != nil {
		return err
	}
	found := contents{visited: map[string]bool{}}
	if err := l.walk(&Request{Folder: root, Named: true}, &found); err != nil {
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
		if !build.CoversSubfolders {
			l.builtFolders = append(l.builtFolders, build.Folder)
		}
		standsAlone := !included[Canonical(build.Folder)] && !build.Part
		if (build.Named || standsAlone) && l.firstVisit(build.Folder) {
			l.enqueueBuild(build)
		}
	}
	for _, build := range found.unnamed {
		for _, path := range l.skipBuild(build, found.files) {
			included[Canonical(path)] = true
		}
	}
	for _, path := range found.files {
		key := Canonical(path)
		l.files[key] = max(l.files[key], skipped)
		if !included[key] && !l.run.IsConfigOrOutput(root, path) && l.firstVisit(path) {
			l.enqueue(func() error { return l.readFolderFile(path) })
		}
	}
	return nil
}

// skipBuild returns the files to leave unread for a build that is not made. It returns none for a chart with no
// templating, which is read like any folder.
func (l *load) skipBuild(build plannedBuild, found []string) (unread []string) {
	prefix := build.Folder + string(filepath.Separator)
	own := slices.DeleteFunc(slices.Clone(found), func(path string) bool { return !strings.HasPrefix(path, prefix) })
	hasPods := func(item *manifest.Item) bool { return item.Pods != nil }
	hasWorkload := false
	for _, path := range own {
		data, err := l.run.ReadFile(path)
		if err == nil && HoldsObjects(path, data) {
			var documents []*manifest.Document
			documents, err = manifest.Reader{}.Read(path, data)
			hasWorkload = hasWorkload || slices.ContainsFunc(manifest.Items(documents), hasPods)
		}
		if err != nil {
			l.skippedBuilds = append(l.skippedBuilds, build.Build)
			return own
		}
	}
	if !hasWorkload {
		l.skippedBuilds = append(l.skippedBuilds, build.Build)
	}
	return nil
}

// walk follows links, which filepath.WalkDir does not: a folder left out in silence would have its VPAs pruned.
func (l *load) walk(req *Request, found *contents) error {
	key := Canonical(req.Folder)
	if found.visited[key] {
		return nil
	}
	found.visited[key] = true
	l.hasFolder = true
	switch build := l.plan(req); {
	case build == nil:
	case build.Beside && req.Named:
		found.builds = append(found.builds, plannedBuild{req, build})
	case build.Beside:
		l.skippedBuilds = append(l.skippedBuilds, build)
	case build.OnlyIfNamed && !req.Named:
		encloses := func(outer plannedBuild) bool { return Contains(outer.Folder, req.Folder) }
		if !slices.ContainsFunc(found.unnamed, encloses) {
			found.unnamed = append(found.unnamed, plannedBuild{req, build})
		}
	default:
		found.builds = append(found.builds, plannedBuild{req, build})
		return nil
	}
	entries, err := l.run.ReadDir(req.Folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(req.Folder, entry.Name())
		switch info, err := l.run.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
		case err == nil && info.IsDir():
			if err := l.walk(&Request{Folder: path}, found); err != nil {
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

func (l *load) readFolderFile(path string) error {
	data, err := l.run.ReadFile(path)
	if err != nil || !HoldsObjects(path, data) && !HoldsConfig(path, data) {
		return err
	}
	return l.parse(path, data)
}
