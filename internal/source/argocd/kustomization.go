package argocd

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

type kustomizeOptions struct {
	NamePrefix string   `json:"namePrefix"`
	NameSuffix string   `json:"nameSuffix"`
	Namespace  string   `json:"namespace"`
	Images     []string `json:"images"`
	Replicas   []struct {
		Name  string      `json:"name"`
		Count json.Number `json:"count"`
	} `json:"replicas"`
	CommonLabels              map[string]string `json:"commonLabels"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	CommonAnnotations         map[string]string `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`
	Patches                   []types.Patch     `json:"patches"`
	Components                []string          `json:"components"`
	KubeVersion               yaml.Scalar       `json:"kubeVersion"`
	APIVersions               []string          `json:"apiVersions"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents"`
}

func (s *appSource) buildKustomization() (source.Output, error) {
	options := kustomize.Options{Parent: s.Step, Edit: s.edit}
	options.Served = &kustomize.Served{
		KubeVersion: withoutSuffix(string(s.Kustomize.KubeVersion)), APIVersions: s.Kustomize.APIVersions,
	}
	return s.Builder.Kustomize.Build(s.reader, s.folder, options)
}

// edit does what Argo CD does with kustomize edit. Images are left out: nothing reads them.
func (s *appSource) edit(k *types.Kustomization) {
	options := s.Kustomize
	k.NamePrefix = cmp.Or(options.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(options.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(options.Namespace, k.Namespace)
	k.Patches = append(k.Patches, options.Patches...)
	for _, replica := range options.Replicas {
		count, _ := replica.Count.Int64() // decoding has checked it
		k.Replicas = append(k.Replicas, types.Replica{Name: replica.Name, Count: count})
	}
	if len(options.CommonLabels) > 0 {
		label := types.Label{
			Pairs:            map[string]string{},
			IncludeSelectors: !options.LabelWithoutSelector,
			IncludeTemplates: options.LabelIncludeTemplates,
		}
		for key, value := range options.CommonLabels {
			label.Pairs[key] = s.expand(value)
			delete(k.CommonLabels, key) //nolint:staticcheck // Users still write it.
		}
		k.Labels = append(k.Labels, label)
	}
	for key, value := range options.CommonAnnotations {
		if options.CommonAnnotationsEnvsubst {
			value = s.expand(value)
		}
		if k.CommonAnnotations == nil {
			k.CommonAnnotations = map[string]string{}
		}
		k.CommonAnnotations[key] = value
	}
	for _, component := range options.Components {
		ignored := options.IgnoreMissingComponents && !s.reader.Has(filepath.Join(s.folder, component))
		if !ignored && !slices.Contains(k.Components, component) {
			k.Components = append(k.Components, component)
		}
	}
}
