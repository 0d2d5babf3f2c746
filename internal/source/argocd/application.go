package argocd

import (
	"encoding/json"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

type applicationSpec struct {
	Project     string `json:"project"`
	Destination struct {
		Namespace string `json:"namespace"`
	} `json:"destination"`
	// The sources stay JSON until the overrides in their folders are laid over them.
	Source   json.RawMessage   `json:"source"`
	Sources  []json.RawMessage `json:"sources"`
	Hydrator struct {
		DrySource json.RawMessage `json:"drySource"`
	} `json:"sourceHydrator"`
	SyncPolicy struct {
		Namespace struct {
			Annotations map[string]string `json:"annotations"`
			Labels      map[string]string `json:"labels"`
		} `json:"managedNamespaceMetadata"`
	} `json:"syncPolicy"`
}

// An application is an Application that is being built.
type application struct {
	Builder
	run *source.Run
	*source.Request
	spec applicationSpec
	// refs has each source that others may take values from.
	refs     map[string]location
	findings finding.List
}

// sources returns the sources as they are written, and the index of the first, which is -1 outside of spec.sources.
func (spec applicationSpec) sources() (written []json.RawMessage, first int) {
	switch {
	case len(spec.Sources) > 0:
		return spec.Sources, 0
	case spec.Source != nil:
		return []json.RawMessage{spec.Source}, -1
	}
	return []json.RawMessage{spec.Hydrator.DrySource}, -1
}

func (a *application) build() (made source.Output, err error) {
	if a.spec, err = source.DecodeSpec[applicationSpec](a.Item); err != nil {
		return made, err
	}
	written, first := a.spec.sources()
	sources := make([]*appSource, len(written))
	a.refs = map[string]location{}
	for i, text := range written {
		sources[i] = &appSource{application: a, index: first + i, reader: a.run}
		if err := json.Unmarshal(text, &sources[i].location); err != nil {
			return made, errors.New("it has no source, or a malformed one; correct spec.source")
		}
		a.refs["$"+sources[i].Ref] = sources[i].location
	}
	var errs []error
	for i, s := range sources {
		if s.Ref == "" || s.Path != "" || s.Chart != "" {
			more, err := s.build(written[i])
			made.Add(more)
			errs = append(errs, err)
		}
	}
	errs = append(errs, a.addNamespace(&made))
	made.Findings = append(made.Findings, a.findings...)
	a.finish(&made)
	return made, errors.Join(errs...)
}

// addNamespace adds the Namespace that Argo CD creates, if it has metadata, which may opt workloads in.
// It comes first, so that a Namespace in one of the sources wins.
func (a *application) addNamespace(made *source.Output) error {
	own := a.spec.SyncPolicy.Namespace
	if len(own.Annotations)+len(own.Labels) == 0 {
		return nil
	}
	text, err := json.Marshal(metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kube.NamespaceKind.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Name: a.spec.Destination.Namespace, Annotations: own.Annotations, Labels: own.Labels,
		},
	})
	if err != nil {
		return err
	}
	documents, err := a.run.Parse("", text)
	for _, o := range manifest.Objects(documents) {
		o.SetOrigin(&kube.Origin{Step: a.Step})
	}
	made.Documents = append(documents, made.Documents...)
	return err
}

// finish puts the objects in the destination's namespace. Of two with one name, the last counts.
func (a *application) finish(made *source.Output) {
	objects := manifest.Objects(made.Documents)
	for _, o := range objects {
		o.PlaceIn(a.spec.Destination.Namespace)
		o.Origin.Sensitive = o.Origin.Sensitive || a.Item.IsSensitive()
	}
	kept := map[*kube.Object]bool{}
	for _, o := range kube.Unique(objects, "") {
		kept[o] = true
	}
	for _, document := range made.Documents {
		document.Items = slices.DeleteFunc(document.Items, func(item *manifest.Item) bool { return !kept[item.Object] })
	}
}
