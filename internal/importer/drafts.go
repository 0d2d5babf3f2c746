package importer

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// Edit is a change of one file.
type Edit struct {
	File string
	// Text is nil for a file that is deleted.
	Text []byte
}

// Apply makes the change.
func (e Edit) Apply() error {
	if e.Text == nil {
		return os.Remove(e.File)
	}
	return atomicfile.Write(e.File, e.Text)
}

// A draft is a file's text so far, in UTF-8.
type draft struct {
	original *yamledit.File
	text     []byte
}

func (d *draft) isChanged() bool { return !bytes.Equal(d.text, d.original.Text()) }

// drafts has the files that were read, by their Canonical paths.
type drafts map[string]*draft

// text is empty for a file that does not exist.
func (all drafts) text(path string) ([]byte, error) {
	key, disk := source.Canonical(path), &source.Disk{}
	if all[key] == nil {
		data, err := disk.ReadFile(path)
		if err != nil && disk.Has(path) {
			return nil, err
		}
		file, err := yamledit.Open(path, data)
		if err != nil {
			return nil, err
		}
		all[key] = &draft{file, file.Text()}
	}
	return all[key].text, nil
}

func (all drafts) change(path string, edit func([]byte) ([]byte, error)) error {
	text, err := all.text(path)
	if err != nil {
		return err
	}
	if text, err = edit(text); err != nil {
		return finding.Errorf(finding.Position{File: shown(path)}, "cannot edit this file: %v", err).WithFix(editByHand)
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

// texts returns those that differ from their files.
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
		return slices.Index([]bool{path == config, !all.isEmptied(path), true}, true)
	}
	byRank := func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(all.texts()), byRank) {
		edit := Edit{File: shown(path)}
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o222 == 0 {
			return nil, finding.Errorf(finding.Position{File: edit.File}, "this file is read-only").WithFix("nothing was written; allow writing it")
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

// replacement puts a new text in place of the config's document, which a new file does not have yet.
func (c *configFile) replacement(text []byte) func([]byte) ([]byte, error) {
	return func(file []byte) (edited []byte, _ error) {
		if len(file) == 0 {
			return text, nil
		}
		if !bytes.Contains(file, c.text) {
			return slices.Concat(file, yaml.MissingBreak(file), text), nil
		}
		return bytes.Replace(file, c.text, text, 1), nil
	}
}

// shown returns a Canonical path as a person would write it.
func shown(path string) string {
	if relative, err := filepath.Rel(source.Canonical("."), source.Canonical(path)); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
