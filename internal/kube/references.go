package kube

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
)

// kustomize updates references only after its last transformer. Until then these
// annotations tell what an object was called, and which renames it went through.
const (
	previousNames      = "internal.config.kubernetes.io/previousNames"
	previousKinds      = "internal.config.kubernetes.io/previousKinds"
	previousNamespaces = "internal.config.kubernetes.io/previousNamespaces"
	prefixes           = "internal.config.kubernetes.io/prefixes"
	suffixes           = "internal.config.kubernetes.io/suffixes"
)

// anyNamespace is a key for the workloads of all namespaces, for a referrer whose own is unknown.
// No real namespace can have this name.
const anyNamespace = "*"

// nameKey leaves the group out, since a reference may too.
func nameKey(namespace, kind, name string) Key {
	return Key{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name}
}

// addNames indexes a workload by its present and its former names.
func (g *Graph) addNames(w *Workload) {
	g.addName(w, w.Kind, w.Name)
	if w.Annotations[previousNames] == "" {
		return
	}
	kinds := strings.Split(w.Annotations[previousKinds], ",")
	for i, name := range strings.Split(w.Annotations[previousNames], ",") {
		kind := w.Kind
		if i < len(kinds) {
			kind = cmp.Or(kinds[i], kind)
		}
		g.addName(w, kind, name)
	}
}

func (g *Graph) addName(w *Workload, kind, name string) {
	for _, namespace := range []string{g.Namespace(w.Object), anyNamespace} {
		key := nameKey(namespace, kind, name)
		if known := g.byName[key]; len(known) == 0 || known[len(known)-1] != w {
			g.byName[key] = append(known, w)
		}
	}
}

// Get returns the workload that has a key now, or nil.
func (g *Graph) Get(key Key) *Workload {
	for _, w := range g.byName[nameKey(key.Namespace, key.Kind, key.Name)] {
		if w.Key(g.assumedNamespace) == key {
			return w
		}
	}
	return nil
}

// Find returns the workload that from means by ref, or nil.
func (g *Graph) Find(from *Object, ref finding.Ref) *Workload {
	namespace := g.Namespace(from)
	candidates := g.candidates(namespace, ref)
	switch {
	case len(candidates) > 0:
	case namespace != "":
		// An object with no namespace goes wherever it is deployed, as in many charts.
		candidates = g.candidates("", ref)
	case len(g.byName[nameKey(anyNamespace, ref.Kind, ref.Name)]) == 1:
		candidates = g.candidates(anyNamespace, ref)
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MaxFunc(candidates, func(a, b *Workload) int {
		return cmp.Compare(matchScore(from, a.Object, ref), matchScore(from, b.Object, ref))
	})
}

func (g *Graph) candidates(namespace string, ref finding.Ref) (found []*Workload) {
	for _, w := range g.byName[nameKey(namespace, ref.Kind, ref.Name)] {
		if ref.APIVersion == "" || ref.Group() == w.Group() || w.Kind != ref.Kind {
			found = append(found, w)
		}
	}
	return found
}

// matchScore ranks workloads that once shared a name, by kustomize's own rules: the one that is meant
// was renamed along with its referrer. Each rule outweighs all those after it.
func matchScore(from, candidate *Object, ref finding.Ref) (score int) {
	alike := func(key string) bool { return shareSuffix(from.Annotations[key], candidate.Annotations[key]) }
	compatible := func(key string) bool {
		return from.Annotations[key] == "" || candidate.Annotations[key] == "" || alike(key)
	}
	// kustomize will point an HPA at a workload that had the name, even if another has it now.
	hadName := slices.Contains(strings.Split(candidate.Annotations[previousNames], ","), ref.Name)
	willBeRewritten := from.GroupKind() == HPAKind && hadName
	for _, holds := range []bool{
		willBeRewritten,
		compatible(prefixes) && compatible(suffixes),
		alike(prefixes) && alike(suffixes),
		candidate.Name == ref.Name,
		from.Annotations[previousNamespaces] == candidate.Annotations[previousNamespaces],
	} {
		score *= 2
		if holds {
			score++
		}
	}
	return score
}

// shareSuffix reports whether one list of affixes is the end of the other: the outer layers added the same to both.
func shareSuffix(a, b string) bool {
	return strings.HasSuffix(","+a, ","+b) || strings.HasSuffix(","+b, ","+a)
}
