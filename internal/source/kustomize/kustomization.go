package kustomize

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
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

func isEmpty(text []byte) bool {
	var k types.Kustomization
	return sigsyaml.Unmarshal(text, &k) == nil && k.CheckEmpty() != nil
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
	// asChart is what Helm rendered.
	asChart
)

// An entry is a path, a URL or an inline text that a kustomization lists.
type entry struct {
	text string
	role role
}

// entriesOf lists them in the order in which kustomize reads them.
func entriesOf(k *types.Kustomization) []entry {
	var list entries
	list.add(asResource, k.Resources...)
	for _, generator := range k.ConfigMapGenerator {
		list.addData(generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		list.addData(generator.KvPairSources)
	}
	list.addPlugins(k.Generators)
	list.add(asResource, k.Components...)
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Users still write it.
		list.add(asPatch, string(patch))
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users still write it.
		list.add(asPatch, patch.Path, patch.Patch)
	}
	list.addPlugins(slices.Concat(k.Transformers, k.Validators))
	return list
}

// pluginEntries lists the data and the patches that the configs of kustomize's own plugins name.
func pluginEntries(configs []byte) []entry {
	var list entries
	roots, _ := yaml.ParseWithinLimits("", configs) // that is checked elsewhere
	for _, root := range roots {
		var config struct {
			types.KvPairSources
			Path  string
			Paths []string
		}
		_ = yaml.Decode(root, &config) // what is malformed is for kustomize to refuse
		list.addData(config.KvPairSources)
		list.add(asPatch, append(config.Paths, config.Path)...)
	}
	return list
}

type entries []entry

func (l *entries) add(as role, texts ...string) {
	for _, text := range texts {
		if text != "" {
			*l = append(*l, entry{text, as})
		}
	}
}

func (l *entries) addData(sources types.KvPairSources) {
	l.add(asData, sources.EnvSources...)
	for _, file := range sources.FileSources {
		l.add(asData, withoutKey(file))
	}
}

// withoutKey returns the value of "key=value", or all of a text that has no key.
func withoutKey(text string) string { return text[strings.Index(text, "=")+1:] }

func (l *entries) addPlugins(texts []string) {
	l.add(asPluginConfig, texts...)
	for _, text := range texts {
		*l = append(*l, pluginEntries([]byte(text))...)
	}
}

// mayBeFolder reports whether kustomize takes the entry for a local or remote base, if it is not a file.
func (e entry) mayBeFolder() bool { return e.role == asResource || e.role == asPluginConfig }

// includes returns the files and folders that a kustomization builds on directly.
func includes(k *types.Kustomization, folder string) (paths []string) {
	for _, e := range entriesOf(k) {
		if e.mayBeFolder() && !strings.Contains(e.text, "\n") {
			paths = append(paths, source.Resolve(source.Canonical(folder), e.text))
		}
	}
	return paths
}

// Outline is what a kustomization says without being built. Its paths are Canonical.
type Outline struct {
	// Includes are what it builds on, and Reads all that it lists.
	Includes, Reads                  []string
	IsComponent, HasCharts, IsBroken bool
}

// OutlineOf reads the kustomization in a file.
func OutlineOf(disk *source.Disk, file string) Outline {
	k, folder := peek(disk, file), source.Canonical(filepath.Dir(file))
	outline := Outline{IsComponent: k.Kind == types.ComponentKind, HasCharts: len(k.HelmCharts) > 0}
	for _, text := range k.Generators {
		data, _ := disk.ReadFile(source.Resolve(folder, text)) // it may be the config itself
		outline.HasCharts = outline.HasCharts || strings.Contains(text+string(data), chartGenerator)
	}
	outline.IsBroken = k.CheckEmpty() != nil
	for _, path := range includes(k, folder) {
		outline.Includes = append(outline.Includes, source.Canonical(path))
	}
	for _, e := range entriesOf(k) {
		if !strings.Contains(e.text, "\n") {
			outline.Reads = append(outline.Reads, source.Canonical(source.Resolve(folder, e.text)))
		}
	}
	return outline
}

var deprecatedKey = regexp.MustCompile(
	`(?m)^(bases|commonLabels|imageTags|patchesJson6902|patchesStrategicMerge|vars)\s*:`)

// deprecations has the notices that kustomize prints, with their places.
func deprecations(file string, data []byte) (notes finding.List) {
	for _, at := range deprecatedKey.FindAllSubmatchIndex(data, -1) {
		notes = append(notes, finding.Finding{
			Severity: finding.Note,
			Position: finding.Position{File: file, Line: 1 + bytes.Count(data[:at[0]], []byte("\n"))},
			Message:  "kustomize has deprecated " + string(data[at[2]:at[3]]), Fix: "run kustomize edit fix",
		})
	}
	return notes
}
