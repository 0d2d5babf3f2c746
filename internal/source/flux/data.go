package flux

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// dataReference names a ConfigMap or a Secret, for substituteFrom and valuesFrom.
type dataReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Optional   bool   `json:"optional"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
}

// data is what Git knows of a ConfigMap or a Secret.
type data struct {
	// holder is nil if it is not in view.
	holder *kube.Object
	// entries has source.Unknown for a value that is encrypted.
	entries map[string]string
	// hidden is true if only the cluster has the object, so that even its keys are unknown.
	hidden bool
	// absent is true if the object is optional and not in view. It most likely does not exist.
	absent    bool
	sensitive bool
}

// sopsPrefix starts a value that SOPS has encrypted.
const sopsPrefix = "ENC["

func (d deployer) dataOf(ref dataReference) (data, error) {
	item, err := d.Find(kube.Key{GroupKind: schema.GroupKind{Kind: ref.Kind}, Namespace: d.Namespace, Name: ref.Name})
	isSecret := ref.Kind == kube.SecretKind.Kind
	if item == nil {
		hidden := !ref.Optional || source.IsUnknown(ref.Name) || isSecret && d.MayMakeSecret(d.Namespace, ref.Name)
		return data{hidden: hidden, absent: !hidden}, err
	}
	found := data{holder: item.Object, entries: map[string]string{}, sensitive: isSecret || item.IsSensitive()}
	for key, value := range yaml.Pairs(yaml.Get(item.Tree(), "data")) {
		found.entries[key.Value] = value.Value
		if isSecret {
			decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(value.Value), ""))
			found.entries[key.Value] = string(decoded)
			if err != nil {
				found.entries[key.Value] = source.Unknown
			}
		}
	}
	for key, value := range yaml.Pairs(yaml.Get(item.Tree(), "stringData")) {
		found.entries[key.Value] = value.Value
	}
	for key, value := range found.entries {
		if strings.HasPrefix(value, sopsPrefix) {
			found.entries[key] = source.Unknown
		} else if isSecret {
			d.run.MarkSecret(value)
		}
	}
	// An empty Secret is one for an operator to fill.
	found.hidden = isSecret && len(found.entries) == 0
	return found, nil
}
