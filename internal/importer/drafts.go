package importer

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// Edit is a change of one file.
type Edit struct {
	File string
	// Text is nil for a file that is deleted.
	Text []byte
}

// Apply makes the change.
func (e Edit) Apply(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if e.Text == nil {
		return os.Remove(e.File)
	}
	return atomicfile.Write(e.File, e.Text, atomicfile.Shared)
}

// A draft is a file's text so far, in UTF-8.
type draft struct {
	original *yamledit.File
	text     []byte
}

func (d *draft) isChanged() bool { return !bytes.Equal(d.text, d.original.Text()) }

// drafts holds the files that were read, by their Canonical paths.
type drafts map[string]*draft

// text returns a file's draft, and reads the file on first use. It is empty for a file that does not exist.
func (all drafts) text(path string) ([]byte, error) {
	key := source.Canonical(path)
	if all[key] == nil {
		disk := &source.Disk{}
		data, err := disk.ReadFile(path)
		if err != nil && disk.Has(path) {
			return nil, err
		}
		file, err := yamledit.Open(path, data)
		if err != nil {
			return nil, err
		}
		all[key] = &draft{original: file, text: file.Text()}
	}
	return all[key].text, nil
}

// An editFunc returns the new text of a file.
type editFunc func(text []byte) ([]byte, error)

func (all drafts) change(path string, edit editFunc) error {
	text, err := all.text(path)
	if err != nil {
		return err
	}
	if text, err = edit(text); err != nil {
		return finding.Errorf(finding.Position{File: displayPath(path)}, "cannot edit this file: %v", err).
			WithFix(editByHand)
	}
	all[source.Canonical(path)].text = text
	return nil
}

const editByHand = "nothing was written, so run vpagen import without --write, and remove the VPAs by hand"

// isEmptied reports whether the edits have left no object in a file of manifests.
func (all drafts) isEmptied(path string) bool {
	d := all[source.Canonical(path)]
	if d == nil || !d.isChanged() || kustomize.IsFileName(path) {
		return false
	}
	documents, err := manifest.Reader{}.Read(path, d.text)
	return err == nil && len(manifest.Items(documents)) == 0
}

// texts returns the drafts that differ from their files.
func (all drafts) texts() map[string][]byte {
	texts := map[string][]byte{}
	for path, d := range all {
		if d.isChanged() {
			texts[path] = d.text
		}
	}
	return texts
}

// edits puts the config first and deletions last, so that a run which is cut short loses nothing.
func (all drafts) edits(config string) (edits []Edit, err error) {
	rank := func(path string) int {
		switch {
		case path == config:
			return 0
		case !all.isEmptied(path):
			return 1
		default:
			return 2
		}
	}
	byRank := func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(all.texts()), byRank) {
		edit := Edit{File: displayPath(path)}
		if atomicfile.IsReadOnly(path) {
			return nil, finding.Errorf(finding.Position{File: edit.File}, "this file is read-only").
				WithFix("nothing was written; allow writing it")
		}
		if !all.isEmptied(path) {
			if edit.Text, err = all[path].original.Encode(all[path].text); err != nil {
				return nil, err
			}
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// displayPath returns a path relative to the working directory, if it is inside that.
func displayPath(path string) string {
	relative, err := filepath.Rel(source.Canonical("."), source.Canonical(path))
	if err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
