package source

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Request is what a builder is asked to build: a folder, or a deployer.
type Request struct {
	// Folder may also be a file that a path names.
	Folder string
	// Named is true for a folder that a path names, and false for one that was found below such a folder.
	Named bool

	// Item is the deployer, and Namespace the one that it is in.
	Item      *manifest.Item
	Namespace string
	// Step stands for the deployer in the origins of what it deploys.
	Step *kube.Step

	known objectIndex
	// found has what the build has looked up.
	found []*manifest.Item
	// awaited is the object that the build last waited for. It has no name if any object of its kind may do.
	awaited kube.Key
	// loss is what the build loses without that object.
	loss loss
	// givenUp has the objects that it no longer waits for.
	givenUp []kube.Key
}

// A loss orders the builds that wait. When none is ready, the one that loses least does without its object.
type loss int

const (
	losesNothing loss = iota
	losesValues
	losesAll
)

func newRequest(item *manifest.Item, namespace string, known objectIndex) *Request {
	step := &kube.Step{Kind: item.Kind, Position: item.Position, Deployer: item.Object}
	if item.Origin != nil {
		step.Parent = item.Origin.Step
	}
	return &Request{Item: item, Namespace: namespace, Step: step, known: known}
}

// errWaiting ends a build that needs an object which another may yet make. The loader tries it again later.
var errWaiting = errors.New("waiting for an object")

type itemsByKey = map[kube.Key]*manifest.Item

// An objectIndex has the objects so far that a builder may look up.
type objectIndex struct {
	deployed itemsByKey
	// written has objects of the paths that a deployer will deploy, and may change. They are a fallback, since that
	// deployer may need them for its own build.
	written itemsByKey
}

// Find returns an object of the cluster, or nil if nothing in view makes it.
// The builder must return its error unchanged: that is how the loader learns that the build is waiting.
func (r *Request) Find(key kube.Key) (*manifest.Item, error) {
	if item := r.known.deployed[key]; item != nil {
		return r.note(item), nil
	}
	if key.GroupKind == kube.ConfigMapKind || key.GroupKind == kube.SecretKind {
		return r.wait(key, losesValues, r.known.written[key])
	}
	return r.wait(key, losesAll, r.known.written[key])
}

// FindOptional is Find for an object that the build can well do without.
func (r *Request) FindOptional(key kube.Key) (*manifest.Item, error) {
	item, err := r.Find(key)
	r.loss = losesNothing
	return item, err
}

// FindFunc is Find for an object that its key does not identify. It tries a kind's objects by namespace and name.
func (r *Request) FindFunc(kind schema.GroupKind, fits func(*manifest.Item) bool) (*manifest.Item, error) {
	if items := ofKind(r.known.deployed, kind, fits); len(items) > 0 {
		return r.note(items[0]), nil
	}
	return r.wait(kube.Key{GroupKind: kind}, losesAll, append(ofKind(r.known.written, kind, fits), nil)[0])
}

// FindAll returns the objects of a kind that fit, by namespace and name, once no other build can make more.
func (r *Request) FindAll(kind schema.GroupKind, fits func(*manifest.Item) bool) ([]*manifest.Item, error) {
	if _, err := r.wait(kube.Key{GroupKind: kind}, losesAll, nil); err != nil {
		return nil, err
	}
	items := ofKind(r.known.deployed, kind, fits)
	for _, item := range items {
		r.note(item)
	}
	return items, nil
}

func ofKind(items itemsByKey, kind schema.GroupKind, fits func(*manifest.Item) bool) (found []*manifest.Item) {
	for key, item := range items {
		if key.GroupKind == kind && fits(item) {
			found = append(found, item)
		}
	}
	slices.SortFunc(found, func(a, b *manifest.Item) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}

func (r *Request) note(item *manifest.Item) *manifest.Item {
	if item != nil && !slices.Contains(r.found, item) {
		r.found = append(r.found, item)
	}
	return item
}

// warnOfGaps looks at the deployer, and at all that its build has found.
func (r *Request) warnOfGaps(run *Run, ledger fields.Ledger) (warnings finding.List) {
	for _, item := range append([]*manifest.Item{r.Item}, r.found...) {
		if of, accounted := ledger[item.GroupKind()]; accounted {
			warnings = append(warnings, run.WarnOfGaps(item.Object, of.Gaps(yaml.Get(item.Tree(), "spec"), "spec"))...)
		}
	}
	return warnings
}

// wait returns the fallback, which may be nil, once the loader has given up on the object.
func (r *Request) wait(key kube.Key, atStake loss, fallback *manifest.Item) (*manifest.Item, error) {
	if slices.Contains(r.givenUp, key) {
		return r.note(fallback), nil
	}
	r.awaited = key
	r.loss = atStake
	if fallback != nil {
		r.loss = losesNothing
	}
	return nil, errWaiting
}

// MayMakeSecret reports whether an object in view, such as an ExternalSecret, has an operator make a Secret.
func (r *Request) MayMakeSecret(namespace, name string) bool {
	for key, item := range r.known.deployed {
		if key.Namespace == namespace && strings.Contains(key.Kind, "Secret") &&
			(key.Name == name || yaml.Text(item.Tree(), "spec", "target", "name") == name) {
			return true
		}
	}
	return false
}

// cluster names the one that the deployer deploys to. Its builder's Plan has said which.
func (r *Request) cluster() string { return cmp.Or(r.Step.Cluster, r.Item.ClusterName()) }
