package importer

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// An editFunc returns the new text of a file.
type editFunc func(text []byte) ([]byte, error)

const editByHand = "nothing was written, so run vpagen import without --write, and remove the VPAs by hand"

func (m *remover) change(path string, edit editFunc) error {
	path = displayPath(path)
	text, err := m.Text(path)
	if err != nil {
		return err
	}
	if text, err = edit(text); err != nil {
		return finding.Errorf(finding.Position{File: path}, "cannot edit this file: %v", err).WithFix(editByHand)
	}
	m.Put(path, append([]byte{}, text...))
	return nil
}

// changeEach edits each file once, for all of its objects.
func (m *remover) changeEach(objects []*kube.Object, edit func([]byte, []*kube.Object) ([]byte, error)) error {
	byFile := map[string][]*kube.Object{}
	for _, o := range objects {
		file := source.Canonical(o.Position.File)
		byFile[file] = append(byFile[file], o)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if err := m.change(file, func(text []byte) ([]byte, error) { return edit(text, byFile[file]) }); err != nil {
			return err
		}
	}
	return nil
}

// keptNote stands in a file that is the last of its folder. Git keeps no empty folder, and a deployer may name it.
const keptNote = "# The VPAs that were here are now rendered by vpagen.\n"

// deleteEmptied deletes each file of manifests in which the edits have left no object.
func (m *remover) deleteEmptied() {
	for _, path := range m.Paths() {
		text, _ := m.Text(path) // it is a draft
		documents, err := manifest.Reader{}.Read(path, text)
		if err != nil || len(manifest.Items(documents)) > 0 || kustomize.IsFileName(path) ||
			path == displayPath(m.base.path) {
			continue
		}
		entries, _ := os.ReadDir(filepath.Dir(path)) // the file was read from it
		stays := func(e fs.DirEntry) bool {
			other := filepath.Join(filepath.Dir(path), e.Name())
			return other != path && !m.Deletes(other)
		}
		m.Put(path, nil)
		if !slices.ContainsFunc(entries, stays) && m.isDeployed(path) {
			m.Put(path, []byte(keptNote))
		}
	}
}

// isDeployed reports whether a deployer reads a file's folder with no kustomization.
func (m *remover) isDeployed(path string) bool {
	return slices.ContainsFunc(m.input.Objects(), func(o *kube.Object) bool {
		return len(o.Deployers()) > 0 && o.Origin.Step.Deployer != nil &&
			source.Canonical(o.Position.File) == source.Canonical(path)
	})
}

// displayPath returns a path relative to the working directory, if it is inside that.
func displayPath(path string) string {
	relative, err := filepath.Rel(source.Canonical("."), source.Canonical(path))
	if err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
