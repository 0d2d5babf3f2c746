package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// IsFileName reports whether a file of this name makes its folder a kustomization.
func IsFileName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// FileIn returns the path of a folder's kustomization, or "".
func FileIn(disk *source.Disk, folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); disk.Has(path) {
			return path
		}
	}
	return ""
}

// parse returns a kustomization's text in UTF-8 and with no aliases. If kustomize
// will refuse that text, it returns no kustomization, and leaves the wording to it.
func parse(file string, data []byte) (*types.Kustomization, []byte, error) {
	root, err := yaml.ParseOne(file, data)
	if !yaml.IsMap(root) {
		return nil, data, err
	}
	text, err := yaml.Encode(root)
	var k types.Kustomization
	if err != nil || k.Unmarshal(text) != nil || k.CheckEmpty() != nil {
		return nil, text, err
	}
	k.FixKustomization()
	return &k, text, nil
}

// peek returns an empty kustomization for one that is broken: building it will say why.
func peek(disk *source.Disk, file string) *types.Kustomization {
	data, _ := disk.ReadFile(file)
	k, _, _ := parse(file, data)
	return cmp.Or(k, &types.Kustomization{})
}

// A role is what a kustomization uses a file for.
type role int

const (
	// asOther is a file of settings, such as replacements, or one that a plugin's config names.
	asOther role = iota
	asResource
	asPatch
	// asData goes into a ConfigMap or a Secret, byte for byte.
	asData
	asPluginConfig
)

// An entry is a path, a URL or an inline text that a kustomization lists.
type entry struct {
	text string
	role role
}

// entriesOf lists them in the order in which kustomize reads them.
func entriesOf(k *types.Kustomization) (entries []entry) {
	add := func(as role, texts ...string) {
		for _, text := range texts {
			if text != "" {
				entries = append(entries, entry{text, as})
			}
		}
	}
	addData := func(sources types.KvPairSources) {
		add(asData, sources.EnvSources...)
		for _, file := range sources.FileSources {
			add(asData, file[strings.Index(file, "=")+1:])
		}
	}
	add(asResource, k.Resources...)
	for _, generator := range k.ConfigMapGenerator {
		addData(generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		addData(generator.KvPairSources)
	}
	add(asPluginConfig, k.Generators...)
	add(asResource, k.Components...)
	for _, patch := range k.PatchesStrategicMerge {
		add(asPatch, string(patch))
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		add(asPatch, patch.Path, patch.Patch)
	}
	add(asPluginConfig, slices.Concat(k.Transformers, k.Validators)...)
	return entries
}

// mayBeFolder reports whether kustomize takes the entry for a base, a remote one too, if it is no file.
func (e entry) mayBeFolder() bool { return e.role == asResource || e.role == asPluginConfig }

// resolve returns the path that an entry means in a folder.
func resolve(folder, text string) string {
	if filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(folder, text)
}

// includes returns the files and folders that a kustomization builds on directly.
func includes(k *types.Kustomization, folder string) (paths []string) {
	for _, e := range entriesOf(k) {
		if e.mayBeFolder() && !strings.Contains(e.text, "\n") {
			paths = append(paths, resolve(source.Canonical(folder), e.text))
		}
	}
	return paths
}
