package source

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// CheckReplace refuses to have a file replaced by a run's output if that might lose what a person wrote.
func (in *Input) CheckReplace(path string, output []byte, onlyVPAs bool) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // There is nothing to lose.
	}
	present, err := (&Disk{}).ReadFile(path)
	if err != nil {
		return err
	}
	if bytes.Equal(present, output) || len(bytes.TrimSpace(manifest.WithoutMarks(present))) == 0 {
		return nil
	}
	const fix = "give -o another name, or delete the file first"
	items, readable := readEitherSide(path, present)
	foreign := slices.IndexFunc(items, func(item *manifest.Item) bool { return !item.IsManagedVPA() })
	role := in.roleOf(path, info)
	switch {
	case readable && foreign < 0 && len(items) > 0:
		return nil
	case onlyVPAs && foreign >= 0:
		item := items[foreign]
		return item.Errorf(item.Position, "it would be lost, as --only-vpas replaces this file").WithFix(fix)
	case role == unrelated && (!onlyVPAs || !HoldsObjects(path, present)):
		return nil
	case readable && role != builtFrom && in.isEarlierOutput(items, role):
		return nil
	}
	at := finding.Position{File: path}
	return finding.Errorf(at, "this file would be lost: it may be a source, and is not vpagen's earlier output").
		WithFix(fix)
}

// A role is what a file is to an input.
type role int

const (
	unrelated role = iota
	// skipped is a file in a folder of the paths that was not read, since it is the output.
	skipped
	// named is a file that a path or stdin gave.
	named
	// builtFrom is a config, or a file whose objects a build changed.
	builtFrom
)

func (in *Input) roleOf(path string, info fs.FileInfo) role {
	key := Canonical(path)
	isKey := func(other string) bool { return Canonical(other) == key }
	wasRead := func(build Output) bool { return slices.ContainsFunc(build.Files, isKey) }
	isConfig := filepath.Base(key) == ConfigFile || in.configs.named != nil && isKey(in.configs.named.File)
	if isConfig || slices.ContainsFunc(in.Builds, wasRead) {
		return builtFrom
	}
	if stdin, isFile := in.stdin.(fs.File); isFile {
		if other, err := stdin.Stat(); err == nil && os.SameFile(info, other) {
			return named
		}
	}
	return in.files[key]
}

// isEarlierOutput recognises a whole render: it repeats the input's workloads, has no local config, and ends with VPAs.
// If it has no VPA, all its objects must be in the input, and at least one with the same text.
func (in *Input) isEarlierOutput(items []*manifest.Item, role role) bool {
	if len(items) == 0 || slices.ContainsFunc(items, (*manifest.Item).IsLocalConfig) {
		return false
	}
	inputs := map[kube.Key]*manifest.Item{}
	for _, item := range manifest.Items(in.Documents) {
		inputs[item.Key("")] = item
	}
	isNew := func(item *manifest.Item) bool { return inputs[item.Key("")] == nil }
	if items[len(items)-1].IsManagedVPA() {
		return slices.ContainsFunc(items, func(item *manifest.Item) bool { return item.Pods != nil && !isNew(item) })
	}
	isUnchanged := func(item *manifest.Item) bool { return item.SameText(inputs[item.Key("")]) }
	return role == skipped && !slices.ContainsFunc(items, isNew) && slices.ContainsFunc(items, isUnchanged)
}

// ReadOutput returns the managed VPAs that a file has, if it exists, and its text.
func ReadOutput(path string) (vpas []*manifest.Item, text []byte) {
	data, _ := (&Disk{}).ReadFile(path) // CheckReplace says why not
	items, _ := readEitherSide(path, data)
	vpas = slices.DeleteFunc(items, func(item *manifest.Item) bool { return !item.IsManagedVPA() })
	return vpas, data
}

// mergeConflict captures the two sides of a conflict that Git left in a file.
var mergeConflict = regexp.MustCompile(`(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?`)

// readEitherSide also reads a file with a merge conflict, which rendering again is meant to mend.
func readEitherSide(path string, data []byte) (items []*manifest.Item, readable bool) {
	versions := [][]byte{data}
	if mergeConflict.Match(data) {
		versions = [][]byte{
			mergeConflict.ReplaceAll(data, []byte("$1")),
			mergeConflict.ReplaceAll(data, []byte("$2")),
		}
	}
	for _, version := range versions {
		documents, err := manifest.Reader{}.Read(path, version)
		if err != nil {
			return nil, false
		}
		items = append(items, manifest.Items(documents)...)
	}
	return items, true
}
