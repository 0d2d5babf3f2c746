package flux

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// dataReference names a ConfigMap or a Secret, for substituteFrom and valuesFrom.
type dataReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Optional   bool   `json:"optional"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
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

func (d deployer) dataOf(ref dataReference) (data, error) {
	key := kube.Key{GroupKind: schema.GroupKind{Kind: ref.Kind}, Namespace: d.Namespace, Name: ref.Name}
	item, err := d.Find(key)
	for copies := 0; isCopy(item) && copies < maxNesting; copies++ {
		key.Namespace, key.Name, _ = strings.Cut(item.Annotations[copyFromKey], "/")
		item, err = d.Find(key)
		ref.Optional = false // it is there, whatever it holds
	}
	isSecret := ref.Kind == kube.SecretKind.Kind
	if item == nil {
		hidden := !ref.Optional || source.IsUnknown(ref.Name) || isSecret && d.MayMakeSecret(d.Namespace, ref.Name)
		return data{hidden: hidden, absent: !hidden}, err
	}
	found := data{holder: item.Object, entries: source.DataOf(item), sensitive: isSecret || item.IsSensitive()}
	for _, value := range found.entries {
		if isSecret {
			d.run.MarkSecret(value)
		}
	}
	// An empty Secret is one for an operator to fill.
	found.hidden = isSecret && len(found.entries) == 0
	return found, nil
}

func isCopy(item *manifest.Item) bool {
	return item != nil && item.Annotations[copyFromKey] != "" && isMadeBy(item, kube.ResourceSetKind)
}

func isMadeBy(item *manifest.Item, kind schema.GroupKind) bool {
	deployers := item.Deployers()
	return len(deployers) > 0 && deployers[0].GroupKind() == kind
}
