package helmfile

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// defaultNames are what helmfile looks for in a folder, in its order.
var defaultNames = []string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"}

var (
	stateName = regexp.MustCompile(`(^|/)helmfile(\.d/[^/]*|[^/]*)\.(ya?ml|gotmpl)$`)
	stateKey  = regexp.MustCompile(`(?m)^\x{FEFF}?(releases|helmfiles|bases):`)
)

// IsName reports whether a file is named as a helmfile is.
func IsName(path string) bool { return stateName.MatchString(filepath.ToSlash(path)) }

// At returns the helmfile that a path is or has, or "". With anyName, a file counts by its keys alone.
func At(disk *source.Disk, path string, anyName bool) string {
	if disk.IsDir(path) {
		if filepath.Base(path) == "helmfile.d" {
			return path
		}
		for _, name := range defaultNames {
			if disk.Has(filepath.Join(path, name)) {
				return filepath.Join(path, name)
			}
		}
	} else if anyName || IsName(path) || filepath.Ext(path) == ".gotmpl" {
		// What a helmfile made may be named for it too.
		if data, _ := disk.ReadFile(path); stateKey.Match(data) {
			return path
		}
	}
	return ""
}

// Located resolves the links in a helmfile's folder, but not the file itself, whose paths start where it is named.
func Located(file string) string {
	return filepath.Join(source.Canonical(filepath.Dir(file)), filepath.Base(file))
}

// block matches a top-level key and the lines below it, among which may be comments and actions of a template.
func block(key string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{FEFF}?` + key + `:(.*\n?(?:(?:[ \t#{].*|- .*|\r?)(?:\n|\z))*)`)
}

var (
	environmentsBlock = block("environments")
	includesBlock     = block("(?:bases|helmfiles)")
	blockKey          = regexp.MustCompile(`(?m)^( +)["']?([\w.-]+|.*\{\{.*\}\}[\w.-]*)["']?:(?:\s|$)`)
	byEnvironment     = regexp.MustCompile(`(?i)\{\{.*env`)
	includedPath      = regexp.MustCompile(`[\w./*-]+\.(?:ya?ml|gotmpl)\b`)
)

// An Outline is what a helmfile's text says without being run.
type Outline struct {
	Environments []string
	// IsOpen is true if it may have any other environment, since the one that is chosen fills in a name or a base.
	IsOpen bool
	// Files has the Located helmfile, and those that it includes.
	Files []string
}

// OutlineOf reads a helmfile and what it includes. It passes over a name that a template makes.
func OutlineOf(disk *source.Disk, path string) (o Outline) {
	o.Files = []string{Located(path)}
	include := func(pattern string) {
		matches, _ := filepath.Glob(pattern) // a malformed one has none
		for _, match := range matches {
			if !slices.Contains(o.Files, Located(match)) {
				o.Files = append(o.Files, Located(match))
			}
		}
	}
	for i := 0; i < len(o.Files); i++ { //nolint:intrange // Each file may add more.
		if disk.IsDir(o.Files[i]) {
			include(filepath.Join(o.Files[i], "*"))
		}
		text, _ := disk.ReadFile(o.Files[i]) // running it will say what is wrong
		for _, found := range includesBlock.FindAll(text, -1) {
			o.IsOpen = o.IsOpen || bytes.HasPrefix(found, []byte("bases")) && byEnvironment.Match(found)
			for _, name := range includedPath.FindAll(found, -1) {
				include(filepath.Join(filepath.Dir(o.Files[i]), string(name)))
			}
		}
		for _, found := range environmentsBlock.FindAllSubmatch(text, -1) {
			for _, name := range keysOf(found[1]) {
				if strings.Contains(name, "{{") {
					o.IsOpen = o.IsOpen || strings.Contains(name, ".Environment") || strings.Contains(name, `env "`)
				} else if !slices.Contains(o.Environments, name) {
					o.Environments = append(o.Environments, name)
				}
			}
		}
	}
	return o
}

// keysOf returns those of a map in flow style, or else those at the indent of the first, as it may be a template.
func keysOf(text []byte) (names []string) {
	if root, err := yaml.ParseOne("", text); err == nil && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		for key := range yaml.Pairs(root) {
			names = append(names, key.Value)
		}
		return names
	}
	keys := blockKey.FindAllSubmatch(text, -1)
	for _, key := range keys {
		if len(key[1]) == len(keys[0][1]) {
			names = append(names, string(key[2]))
		}
	}
	return names
}
