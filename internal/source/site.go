package source

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Site is what a builder is asked about: a folder, or a deployer.
type Site struct {
	// Folder may also be an archive that a path names.
	Folder string
	// Named is true for a folder that a path names, and false for one that was found below such a folder.
	Named bool
	// earlier has a channel for each folder that comes before this one, closed when its build has finished.
	earlier []chan struct{}

	// Item is the deployer, and Namespace the one that it is in.
	Item      *manifest.Item
	Namespace string
	// Step stands for the deployer in the origins of what it deploys.
	Step *kube.Step

	known catalogue
	// awaited is the object that was last missed, with no name if any of its kind may do. givenUp has those not to wait for.
	awaited  kube.Key
	patience patience
	givenUp  []kube.Key
}

// patience orders the builds that wait. When nothing else can go on, the one with the least does without.
type patience int

const (
	losesNothing patience = iota
	losesValues
	losesAll
)

func newSite(item *manifest.Item, namespace string, known catalogue) *Site {
	step := &kube.Step{Kind: item.Kind, Position: item.Position, Deployer: item.Object}
	if item.Origin != nil {
		step.Parent = item.Origin.Step
	}
	return &Site{Item: item, Namespace: namespace, Step: step, known: known}
}

// errWaiting ends a build that needs an object which another may yet make. The loader tries it again later.
var errWaiting = errors.New("waiting for an object")

// A catalogue has the objects so far that a builder may look up.
type catalogue struct {
	deployed map[kube.Key]*manifest.Item
	// written has those of the paths that a deployer will deploy, and may change. It may need them itself to do so.
	written map[kube.Key]*manifest.Item
}

// Find returns an object of the cluster, or nil if nothing in view makes it. The builder must return its error as it is.
func (s *Site) Find(key kube.Key) (*manifest.Item, error) {
	if item := s.known.deployed[key]; item != nil {
		return item, nil
	}
	if key.GroupKind == kube.ConfigMapKind || key.GroupKind == kube.SecretKind {
		return s.wait(key, losesValues, s.known.written[key])
	}
	return s.wait(key, losesAll, s.known.written[key])
}

// FindOptional is Find for an object that the build can well do without.
func (s *Site) FindOptional(key kube.Key) (*manifest.Item, error) {
	item, err := s.Find(key)
	s.patience = losesNothing
	return item, err
}

// FindFunc is Find for an object that its key does not identify. It tries a kind's objects by name.
func (s *Site) FindFunc(kind schema.GroupKind, namespace string, fits func(*manifest.Item) bool) (*manifest.Item, error) {
	firstOf := func(items map[kube.Key]*manifest.Item) (first *manifest.Item) {
		for key, item := range items {
			if key.GroupKind == kind && key.Namespace == namespace && (first == nil || item.Name < first.Name) && fits(item) {
				first = item
			}
		}
		return first
	}
	if item := firstOf(s.known.deployed); item != nil {
		return item, nil
	}
	return s.wait(kube.Key{GroupKind: kind, Namespace: namespace}, losesAll, firstOf(s.known.written))
}

// wait returns the fallback, which may be nil, once the loader has given up on the object.
func (s *Site) wait(key kube.Key, p patience, fallback *manifest.Item) (*manifest.Item, error) {
	if slices.Contains(s.givenUp, key) {
		return fallback, nil
	}
	if s.awaited, s.patience = key, p; fallback != nil {
		s.patience = losesNothing
	}
	return nil, errWaiting
}

// MayMakeSecret reports whether an object in view, such as an ExternalSecret, has an operator make a Secret.
func (s *Site) MayMakeSecret(namespace, name string) bool {
	for key, item := range s.known.deployed {
		if key.Namespace == namespace && strings.Contains(key.Kind, "Secret") &&
			(key.Name == name || yaml.Text(item.Tree(), "spec", "target", "name") == name) {
			return true
		}
	}
	return false
}

// DecodeSpec reads the spec of a deployer, or of an object that it refers to.
func DecodeSpec[Spec any](item *manifest.Item) (spec Spec, _ error) {
	if err := yaml.Decode(yaml.Get(item.Tree(), "spec"), &spec); err != nil {
		return spec, item.Errorf(item.Position, "its spec is malformed: %v", err).WithFix("correct it; its controller would refuse it too")
	}
	return spec, nil
}

// Unseen is the warning of a builder that meets what can never be read from Git.
func Unseen(fix, format string, args ...any) error {
	return checks.UnseenWorkloads.Finding(finding.Position{}, fix, "its workloads are not seen, as "+format, args...)
}

// ListUnderTargets is the way out where there is no other.
const ListUnderTargets = "list them under targets in the config"

// Locate returns the line that sets a field of an object: in the last patch that has it, or else in its own file.
func (r *Run) Locate(o *kube.Object, path ...string) finding.Position {
	places := []*kube.Object{o}
	if o.Origin != nil && o.Origin.Written != nil {
		places = append([]*kube.Object{o.Origin.Written}, o.Origin.Patches...)
	}
	for _, place := range slices.Backward(places) {
		data, _ := r.ReadFile(place.Position.File) // without it, the object's own line has to do
		documents, _ := manifest.Reader{Keep: func(*kube.Object) bool { return true }}.Read(place.Position.File, data)
		for _, item := range manifest.Items(documents) {
			if line := yaml.LineOf(item.Node, path...); item.Position == place.Position && line > 0 {
				return finding.Position{File: place.Position.File, Line: line}
			}
		}
	}
	return o.Position
}
