package source

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

// IsManifestName reports whether a file is read as part of a plain folder.
func IsManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

var fileExtensions = []string{
	".md", ".txt", ".rst", ".adoc", ".html", ".pdf", ".png", ".jpg", ".svg", ".sh", ".py", ".go", ".js", ".ts",
	".tf", ".tfvars", ".toml", ".lock", ".log", ".gz", ".tgz", ".zip",
}

// MayBeFolder guesses from its name whether a broken link stood for a folder. Only a well-known extension rules that
// out, since folders have dots too, as in v1.2 or conf.d.
func MayBeFolder(path string) bool {
	return !slices.Contains(fileExtensions, strings.ToLower(filepath.Ext(path)))
}

// HoldsObjects tells manifests from a folder's other YAML, such as values and CI
// files. It errs toward manifests, so that a broken one is reported and not skipped.
func HoldsObjects(path string, data []byte) bool {
	text, err := yaml.ToUTF8(path, data)
	if err != nil {
		// Without its zero bytes, UTF-16 shows its keys.
		text = bytes.ReplaceAll(data, []byte{0}, nil)
	}
	// Most manifests can be recognised from their text, which saves parsing them twice.
	startsLine := func(key string) bool {
		return bytes.HasPrefix(text, []byte(key+":")) || bytes.Contains(text, []byte("\n"+key+":"))
	}
	if looksLikeObject(startsLine) {
		return true
	}
	root, err := yaml.ParseOne(path, data)
	if err != nil {
		mentions := func(key string) bool { return bytes.Contains(text, []byte(key)) }
		return mentions("apiVersion") && looksLikeObject(mentions)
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

// HoldsConfig finds a config that does not look like an object, as it needs no metadata.
func HoldsConfig(path string, data []byte) bool {
	text, _ := yaml.ToUTF8(path, data)
	if !bytes.Contains(text, []byte(kube.ConfigKind.Kind)) {
		return false
	}
	root, err := yaml.ParseOne(path, text)
	if err != nil {
		return bytes.Contains(text, []byte("kind: "+kube.ConfigKind.Kind))
	}
	return yaml.Text(root, "kind") == kube.ConfigKind.Kind
}
