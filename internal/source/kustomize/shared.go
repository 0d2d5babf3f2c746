package kustomize

import (
	"cmp"
	"encoding/json"
	"fmt"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
)

// Built is an object as kustomize made it.
type Built struct {
	Kind                kubeschema.GroupKind
	Name                string
	Labels, Annotations map[string]string

	text   []byte
	origin kube.Origin
}

// A result is kustomize's part of a build, which several deployers and clusters may share. It is never changed.
type result struct {
	source.Output
	objects []Built
	// parent stands for the deployer in the origins.
	parent    *kube.Step
	hasCharts bool
}

// shared builds a folder once for all who ask alike. Charts and errors depend on who asks, so those are not shared.
func (b Builder) shared(run *source.Run, folder string, options Options) (result, error) {
	k := *cmp.Or(options.Generated, &types.Kustomization{})
	if options.Edit != nil {
		options.Edit(&k)
	}
	changes, _ := json.Marshal(k) // it was decoded from JSON
	key := fmt.Sprintf("kustomization %q %q %q %t %t %s", folder, run.Roots, run.FilterKey(),
		options.MayBeEmpty, options.Parent != nil, changes)
	isOwn := false
	made, err := source.Once(run, key, func() (result, error) {
		isOwn = true
		return b.build(run, folder, options)
	})
	if !isOwn && (made.hasCharts || err != nil) {
		return b.build(run, folder, options)
	}
	return made, err
}

// adopter returns a function that copies a chain of steps, and ends it at a deployer's.
func (r result) adopter(parent *kube.Step) func(*kube.Step) *kube.Step {
	copies := map[*kube.Step]*kube.Step{r.parent: parent}
	if parent != nil {
		parent.Files = append(parent.Files, r.parent.Files...)
	}
	var adopt func(*kube.Step) *kube.Step
	adopt = func(step *kube.Step) *kube.Step {
		if _, found := copies[step]; !found {
			own := *step
			own.Parent = adopt(step.Parent)
			copies[step] = &own
		}
		return copies[step]
	}
	return adopt
}
