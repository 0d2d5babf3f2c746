package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
)

// kustomize mends references only after its last transformer. Until then these
// annotations tell what an object was called, and which renames it went through.
const (
	previousNames      = "internal.config.kubernetes.io/previousNames"
	previousKinds      = "internal.config.kubernetes.io/previousKinds"
	previousNamespaces = "internal.config.kubernetes.io/previousNamespaces"
	prefixes           = "internal.config.kubernetes.io/prefixes"
	suffixes           = "internal.config.kubernetes.io/suffixes"
)

type indexKey struct{ namespace, kind, name string }

// anyNamespace is no valid namespace; every object is also indexed under it.
const anyNamespace = "*"

// Index finds the workload that a reference means.
type Index struct {
	assumedNamespace string
	byName           map[indexKey][]*Object
}

// NewIndex indexes those objects that may be workloads.
// Objects with no namespace count as in assumedNamespace, which may be empty.
func NewIndex(objects []*Object, assumedNamespace string) *Index {
	x := &Index{assumedNamespace, make(map[indexKey][]*Object, 2*len(objects))}
	for _, o := range objects {
		if o.Workload != nil {
			x.Add(o)
		}
	}
	return x
}

// Add indexes one more object, under its present and its former names.
func (x *Index) Add(o *Object) {
	x.addAs(o, o.Kind, o.Name)
	if o.Annotations[previousNames] == "" {
		return
	}
	kinds := strings.Split(o.Annotations[previousKinds], ",")
	for i, name := range strings.Split(o.Annotations[previousNames], ",") {
		kind := o.Kind
		if i < len(kinds) {
			kind = cmp.Or(kinds[i], kind)
		}
		x.addAs(o, kind, name)
	}
}

func (x *Index) addAs(o *Object, kind, name string) {
	for _, namespace := range []string{x.Namespace(o), anyNamespace} {
		key := indexKey{namespace, kind, name}
		if known := x.byName[key]; len(known) == 0 || known[len(known)-1] != o {
			x.byName[key] = append(known, o)
		}
	}
}

// Namespace returns the namespace in which an object counts as being.
func (x *Index) Namespace(o *Object) string { return cmp.Or(o.Namespace, x.assumedNamespace) }

// Find returns the object that from means by ref, or nil.
func (x *Index) Find(from *Object, ref finding.Ref) *Object {
	namespace := x.Namespace(from)
	candidates := x.candidates(namespace, ref)
	if len(candidates) == 0 && namespace != "" {
		// An object with no namespace goes wherever it is deployed, as in many charts.
		candidates = x.candidates("", ref)
	}
	if everywhere := x.byName[indexKey{anyNamespace, ref.Kind, ref.Name}]; len(candidates) == 0 && namespace == "" && len(everywhere) == 1 {
		candidates = x.candidates(anyNamespace, ref)
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MaxFunc(candidates, func(a, b *Object) int {
		return cmp.Compare(likeness(from, a, ref), likeness(from, b, ref))
	})
}

func (x *Index) candidates(namespace string, ref finding.Ref) (found []*Object) {
	for _, o := range x.byName[indexKey{namespace, ref.Kind, ref.Name}] {
		if ref.APIVersion == "" || ref.Group() == o.Group() || o.Kind != ref.Kind {
			found = append(found, o)
		}
	}
	return found
}

// likeness ranks workloads that once shared a name, by kustomize's own rules
// in their order: the one meant was renamed along with its referrer.
func likeness(from, candidate *Object, ref finding.Ref) (score int) {
	alike := func(key string) bool { return endAlike(from.Annotations[key], candidate.Annotations[key]) }
	compatible := func(key string) bool {
		return from.Annotations[key] == "" || candidate.Annotations[key] == "" || alike(key)
	}
	// kustomize will point an HPA at a workload that had the name, even if another has it now.
	willBeMended := from.GroupKind() == HPAKind && slices.Contains(strings.Split(candidate.Annotations[previousNames], ","), ref.Name)
	for _, holds := range []bool{
		willBeMended,
		compatible(prefixes) && compatible(suffixes),
		alike(prefixes) && alike(suffixes),
		candidate.Name == ref.Name,
		from.Annotations[previousNamespaces] == candidate.Annotations[previousNamespaces],
	} {
		if score *= 2; holds {
			score++
		}
	}
	return score
}

// endAlike reports whether one list of affixes is the end of the other: the outer layers added the same to both.
func endAlike(a, b string) bool {
	return strings.HasSuffix(","+a, ","+b) || strings.HasSuffix(","+b, ","+a)
}
