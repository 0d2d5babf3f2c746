package source

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// contents is what a walk of a folder found.
type contents struct {
	files, kustomizations []string
	visited               map[string]bool
}

func (l *load) folder(root string) error {
	if err := l.offerConfigIn(root); err != nil {
		return err
	}
	found := contents{visited: map[string]bool{}}
	if err := l.walk(root, &found); err != nil {
		return err
	}
	// What a kustomization includes is rendered through it, and not again on its own.
	included := map[string]bool{Canonical(filepath.Join(root, ConfigFile)): true}
	for _, path := range l.Skip {
		included[Canonical(path)] = true
	}
	for _, folder := range found.kustomizations {
		for _, path := range includes(folder) {
			included[Canonical(path)] = true
		}
	}
	for _, folder := range found.kustomizations {
		if folder == root || !included[Canonical(folder)] && !isComponent(folder) {
			// A build reads only what its kustomization lists, and would pass over the folder's config.
			l.report(l.offerConfigIn(folder))
			l.report(l.kustomize(folder))
		}
	}
	for _, path := range found.files {
		if !included[Canonical(path)] && l.firstVisit(path) {
			l.report(l.folderFile(path))
		}
	}
	return nil
}

func (l *load) offerConfigIn(folder string) error {
	path := filepath.Join(folder, ConfigFile)
	if _, err := os.Stat(path); err != nil {
		return nil //nolint:nilerr // The folder has no config.
	}
	data, err := readFile(path, l.budget)
	if err == nil {
		l.offer(config{file: path, data: data})
	}
	return err
}

// walk follows links, which filepath.WalkDir does not: a folder left out in silence would have its VPAs pruned.
func (l *load) walk(folder string, found *contents) error {
	if found.visited[Canonical(folder)] {
		return nil
	}
	found.visited[Canonical(folder)] = true
	if kustomizationIn(folder) != "" && !l.Unbuilt {
		found.kustomizations = append(found.kustomizations, folder)
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return unreadable(folder, err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
		case err == nil && info.IsDir():
			if err := l.walk(path, found); err != nil {
				return err
			}
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			found.files = append(found.files, path)
		}
	}
	return nil
}

func (l *load) folderFile(path string) error {
	data, err := readFile(path, l.budget)
	if err != nil || !holdsObjects(path, data) {
		return err
	}
	return l.parse(path, data)
}

// holdsObjects tells manifests from a folder's other YAML, such as values and CI
// files. It errs toward manifests, so that a broken one is reported and not skipped.
func holdsObjects(path string, data []byte) bool {
	text, err := yaml.ToUTF8(path, data)
	if err != nil {
		text = data
	}
	// The usual manifest shows itself without being parsed twice.
	if looksLikeObject(func(key string) bool {
		return bytes.HasPrefix(text, []byte(key+":")) || bytes.Contains(text, []byte("\n"+key+":"))
	}) {
		return true
	}
	root, err := yaml.ParseOne(path, data)
	if err != nil {
		return bytes.Contains(text, []byte("apiVersion")) && looksLikeObject(func(key string) bool { return bytes.Contains(text, []byte(key)) })
	}
	if elements := yaml.Elements(root); len(elements) > 0 {
		root = elements[0]
	}
	return looksLikeObject(func(key string) bool { return yaml.Get(root, key) != nil })
}

// looksLikeObject allows for one missing or misspelt key.
func looksLikeObject(has func(key string) bool) bool {
	return (has("apiVersion") || has("kind")) && (has("metadata") || has("items")) || has("apiVersion") && has("spec")
}
