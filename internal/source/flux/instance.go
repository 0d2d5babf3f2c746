package flux

import (
	"cmp"
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

type instanceSpec struct {
	commonSpec
	Kustomize patchSpec `json:"kustomize"`
	Sync      struct {
		Kind string      `json:"kind"`
		Name string      `json:"name"`
		URL  string      `json:"url"`
		Ref  yaml.Scalar `json:"ref"`
		Path string      `json:"path"`
	} `json:"sync"`
}

// A syncObject is the source or the Kustomization that a FluxInstance makes. It has each key that a patch may replace.
type syncObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Interval  string            `json:"interval"`
		URL       string            `json:"url,omitempty"`
		Ref       map[string]string `json:"ref,omitempty"`
		Path      string            `json:"path,omitempty"`
		Prune     bool              `json:"prune,omitempty"`
		SourceRef reference         `json:"sourceRef,omitzero"`
	} `json:"spec"`
}

// buildInstance makes the objects of the sync, which the loader then follows like any other.
func (d deployer) buildInstance() (source.Output, error) {
	spec, err := source.DecodeSpec[instanceSpec](d.Item)
	if err != nil {
		return source.Output{}, err
	}
	sync := spec.Sync
	from := syncObject{APIVersion: sourceGroup + "/v1", Kind: sync.Kind}
	from.Metadata.Name, from.Metadata.Namespace = cmp.Or(sync.Name, d.Namespace), d.Namespace
	from.Metadata.Labels = map[string]string{"app.kubernetes.io/part-of": "flux"}
	from.Spec.Interval = "1m"
	start := from
	start.APIVersion, start.Kind = kube.FluxKustomizationKind.Group+"/v1", kube.FluxKustomizationKind.Kind
	start.Spec.Path, start.Spec.Prune = sync.Path, true
	start.Spec.SourceRef = reference{Kind: sync.Kind, Name: from.Metadata.Name}
	if key := map[string]string{gitRepository: "name", ociRepository: "tag"}[sync.Kind]; key != "" {
		from.Spec.URL, from.Spec.Ref = sync.URL, map[string]string{key: string(sync.Ref)}
	}
	var stream yaml.Stream
	for _, object := range []syncObject{from, start} {
		text, _ := json.Marshal(object) // it holds only texts
		stream.Add(text)
	}
	var k types.Kustomization
	spec.Kustomize.addTo(&k)
	// The other patches are for Flux's controllers, and one with no target fails if its object is missing.
	k.Patches = slices.DeleteFunc(k.Patches, func(patch types.Patch) bool {
		return patch.Target == nil && kindOf(patch) != from.Kind && kindOf(patch) != start.Kind
	})
	text, err := kustomize.Patch(stream.Bytes(), k)
	if err != nil {
		at := d.run.Locate(d.Item.Object, "spec", "kustomize")
		return source.Output{}, finding.Errorf(at, "a patch fails: %.600s", err.Error()).WithFix("correct it")
	}
	documents, err := d.run.Parse("", text)
	return d.adopt(documents, spec.commonSpec), err
}

// kindOf returns the kind that a strategic merge patch has.
func kindOf(patch types.Patch) string {
	root, _ := yaml.ParseOne("", []byte(patch.Patch)) // kustomize will say what is wrong
	return yaml.Text(root, "kind")
}
