package source

import (
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/vpagen/vpagen/internal/yaml"
)

func isKustomizationName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// kustomizationIn returns the path of a folder's kustomization, or "".
func kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// readKustomization returns nil for one that is broken: building it will say why.
func readKustomization(folder string) *yaml.Node {
	path := kustomizationIn(folder)
	data, _ := readFile(path, yaml.MaxObjectBytes)
	root, _ := yaml.ParseOne(path, data)
	return root
}

func isComponent(folder string) bool {
	return yaml.Text(readKustomization(folder), "kind") == "Component"
}

// includes returns the files and folders that a kustomization builds on directly.
func includes(folder string) (paths []string) {
	root := readKustomization(folder)
	for _, field := range []string{"resources", "bases", "components", "transformers", "generators", "validators"} {
		for _, entry := range yaml.Elements(root, field) {
			paths = append(paths, filepath.Join(folder, entry.Value))
		}
	}
	return paths
}
