package krm

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/kustomize/kyaml/comments"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/internal/yaml"
)

// The annotations by which a host maps items to files.
const (
	internalPrefix = "internal.config.kubernetes.io/"
	pathKey        = keys.Path
	indexKey       = internalPrefix + "index"
	packagePathKey = internalPrefix + "package-path"
	legacyPathKey  = keys.LegacyPath
	legacyIndexKey = "config.kubernetes.io/index"
)

// isHostAnnotation reports whether an annotation ties an item to its file. A regenerated VPA keeps those.
func isHostAnnotation(key string) bool {
	switch key {
	case pathKey, indexKey, packagePathKey, legacyPathKey, legacyIndexKey, "config.k8s.io/id",
		internalPrefix + "id", internalPrefix + "seqindent", internalPrefix + "annotations-migration-resource-id":
		return true
	}
	return strings.HasPrefix(key, "internal.kpt.dev/") || strings.HasPrefix(key, "internal.config.k8s.io/")
}

func pathOf(annotations map[string]string) string {
	return cmp.Or(annotations[pathKey], annotations[legacyPathKey])
}

func indexOf(annotations map[string]string) int {
	index, _ := strconv.Atoi(cmp.Or(annotations[indexKey], annotations[legacyIndexKey])) // none means the first
	return index
}

// A placement is a rendered VPA and where in the package it goes.
type placement struct {
	vpa *vpav1.VerticalPodAutoscaler
	// predecessor is the item that the VPA replaces, if any.
	predecessor     *manifest.Item
	hostAnnotations map[string]string
}

func place(items []*manifest.Item, result fn.Result) (placements []placement) {
	predecessors := findPredecessors(items, result)
	nextIndex := map[string]int{}
	for _, item := range items {
		if file := pathOf(item.Annotations); file != "" {
			nextIndex[file] = max(nextIndex[file], indexOf(item.Annotations)+1)
		}
	}
	for _, decision := range result.Decisions {
		if decision.VPA == nil {
			continue
		}
		p := placement{vpa: decision.VPA, predecessor: predecessors[decision.VPA]}
		switch {
		case p.predecessor != nil:
			p.hostAnnotations = maps.Clone(p.predecessor.Annotations)
			maps.DeleteFunc(p.hostAnnotations, func(key, _ string) bool { return !isHostAnnotation(key) })
		case len(nextIndex) > 0 && decision.Index >= 0:
			p.hostAnnotations = newFile(p.vpa.Name, items[decision.Index].Annotations, nextIndex)
		case len(nextIndex) > 0:
			p.hostAnnotations = newFile(p.vpa.Name, nil, nextIndex)
		}
		placements = append(placements, p)
	}
	return placements
}

// newFile gives a VPA a file of its own, beside its workload's.
func newFile(name string, workload map[string]string, nextIndex map[string]int) map[string]string {
	const maxStemLength = 200
	file := path.Join(path.Dir(pathOf(workload)), name[:min(len(name), maxStemLength)]+".vpa.yaml")
	index := strconv.Itoa(nextIndex[file])
	nextIndex[file]++
	annotations := map[string]string{pathKey: file, legacyPathKey: file, indexKey: index, legacyIndexKey: index}
	if packagePath := workload[packagePathKey]; packagePath != "" {
		annotations[packagePathKey] = packagePath
	}
	return annotations
}

// entry returns the VPA as an entry of the list, or nil if it equals its predecessor.
func (p placement) entry(out *manifest.List) ([]byte, error) {
	root := stream.Tree(p.vpa)
	if changed, err := p.complete(root); !changed || err != nil {
		return nil, err
	}
	return out.Entry(root)
}

// complete gives the VPA's tree the host's annotations, and the comments of a predecessor that it differs from.
func (p placement) complete(root *yaml.Node) (changed bool, _ error) {
	for _, key := range slices.Sorted(maps.Keys(p.hostAnnotations)) {
		yaml.Set(yaml.Get(root, "metadata", "annotations"), key, yaml.String(p.hostAnnotations[key]))
	}
	if p.predecessor == nil || p.predecessor.Node == nil {
		return true, nil
	}
	before, errBefore := yaml.JSON(p.predecessor.Node, yaml.Kubectl)
	after, errAfter := yaml.JSON(root, yaml.Kubectl)
	if errBefore == nil && errAfter == nil && bytes.Equal(before, after) {
		return false, nil
	}
	return true, comments.CopyComments(kyaml.NewRNode(p.predecessor.Node), kyaml.NewRNode(root))
}
