package kustomize

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
)

// A dataFile is one that a configMapGenerator reads into a key.
type dataFile struct{ generator, key, path string }

func dataFilesOf(k *types.Kustomization, folder string) (files []dataFile) {
	for _, generator := range k.ConfigMapGenerator {
		for _, entry := range generator.FileSources {
			key, name, hasKey := strings.Cut(entry, "=")
			if !hasKey {
				key, name = path.Base(entry), entry
			}
			files = append(files, dataFile{generator.Name, key, source.Resolve(folder, name)})
		}
	}
	return files
}

// dataFilesIn returns the file behind each key of a generated ConfigMap. A generator's objects carry no mark, so this
// goes by the name and the content. Of several that fit, the longest name wins, and then the outermost kustomization.
func (d *disk) dataFilesIn(built *resource.Resource) (files map[string]string) {
	if len(d.dataFiles) == 0 || built.GetKind() != kube.ConfigMapKind.Kind {
		return nil
	}
	data := built.GetDataMap()
	longestName := map[string]int{}
	files = map[string]string{}
	for _, f := range d.dataFiles {
		if len(f.generator) <= longestName[f.key] || !strings.Contains(built.GetName(), f.generator) {
			continue
		}
		if content, err := d.run.ReadFile(d.asGiven(f.path)); err == nil && string(content) == data[f.key] {
			files[f.key] = d.run.DisplayPath(d.asGiven(f.path))
			longestName[f.key] = len(f.generator)
		}
	}
	return files
}
