package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// writtenAs identifies an object by its source, whatever steps have made of it.
type writtenAs struct {
	file string
	ref  finding.Ref
}

func (e *expansion) writtenAs(item *manifest.Item) writtenAs {
	written := item.Object
	if item.Origin != nil {
		written = cmp.Or(item.Origin.Written, written)
	}
	file, _ := Once(e.run, "canonical "+written.Position.File, func() (string, error) { return Canonical(written.Position.File), nil })
	return writtenAs{file, written.Ref}
}

// shadow finds the objects of the paths that an expansion deploys from the same source. Those stay in the output,
// but count only as they are deployed. It reports whether one of them is a deployer, which was then followed in vain.
func (e *expansion) shadow(written map[writtenAs][]*manifest.Item, made []*manifest.Item) (deployer bool) {
	for _, item := range made {
		deployers := item.Deployers()
		top := deployers[len(deployers)-1]
		// Of two that deploy each other, the first stays.
		if e.shadowed[top] {
			continue
		}
		for _, root := range written[e.writtenAs(item)] {
			if root.Object != top && !root.IsManagedVPA() && !e.shadowed[root.Object] {
				e.shadowed[root.Object] = true
				deployer = deployer || root.Deploys != nil
			}
		}
	}
	return deployer
}

// keepOneOfEachWorkload leaves two of the paths' own to the checks, as in a run with no expansion.
func (e *expansion) keepOneOfEachWorkload(roots []*manifest.Item) {
	for _, item := range roots {
		if e.isWorkload(item) && !e.shadowed[item.Object] && !item.IsLocalConfig() {
			e.claimed[item.Key(e.run.namespace)] = item
		}
	}
	// What is opted out makes way, so that a repository can leave out the deployers of another cluster.
	var wanted, optedOut []*manifest.Item
	for _, item := range e.items {
		if e.isWorkload(item) && e.isOptedOut(item) {
			optedOut = append(optedOut, item)
		} else {
			wanted = append(wanted, item)
		}
	}
	e.items = slices.DeleteFunc(slices.Concat(wanted, optedOut), func(item *manifest.Item) bool {
		return e.isWorkload(item) && item.Ineligible(e.kinds) == "" && !e.claim(item)
	})
	if !e.AllClusters {
		e.warnOfClusters(wanted)
	}
}

func (e *expansion) isOptedOut(item *manifest.Item) bool {
	return e.choiceFor(item.Object) == keys.ProfileNone
}

// choiceFor returns the profile that an object or its nearest deployer is annotated with, or "".
func (e *expansion) choiceFor(o *kube.Object) string {
	for _, from := range append([]*kube.Object{o}, o.Deployers()...) {
		if _, profile := from.OptIn(e.config.ProfileAnnotation); profile != "" {
			return profile
		}
	}
	return ""
}

// claim reports whether an object is the first of its key. A second is an error, unless it is a mere repeat.
func (e *expansion) claim(item *manifest.Item) bool {
	key := item.Key(e.run.namespace)
	first := e.claimed[key]
	if first == nil {
		e.claimed[key] = item
		return true
	}
	one, other := rootOf(first.Object), rootOf(item.Object)
	switch {
	case one == other && first.SameText(item) && ClusterOf(first.Object) == ClusterOf(item.Object):
	case e.AllClusters && e.isWorkload(item) && (one.folder == other.folder || e.isOptedOut(item)):
		return true
	case e.isOptedOut(item):
	case one.folder != other.folder:
		e.rivals = append(e.rivals, rivalry{item, one.folder, other.folder})
	default:
		fix := "name the file of one as the PATH, or annotate the other with " + e.config.ProfileAnnotation + ": none"
		if first.Position == item.Position && one == other && ClusterOf(first.Object) != ClusterOf(item.Object) {
			fix = "have their template set the annotation " + e.config.ProfileAnnotation + " to none for all clusters but one, or use the plugin"
		}
		e.findings = append(e.findings, item.Errorf(item.Position, "both %s and %s make it, and one render is one cluster",
			makerOf(first.Object, one, other), makerOf(item.Object, other, one)).WithFix(fix))
	}
	return false
}

// A rivalry is an object that two folders make.
type rivalry struct {
	item       *manifest.Item
	one, other string
}

// reportRivals replaces the findings, most of which would only come of mixing clusters. It has one for each pair of folders.
func (e *expansion) reportRivals() {
	// Where clusters differ in their outer deployers, the overlays that those choose from are no roots to offer.
	isInner := func(r rivalry) bool { return r.item.Deploys == nil || r.item.GroupKind() == kube.HelmReleaseKind }
	if outer := slices.DeleteFunc(slices.Clone(e.rivals), isInner); len(outer) > 0 {
		e.rivals = outer
	}
	e.findings = nil
	for _, r := range e.rivals {
		if !slices.Contains(e.Choices, r.one) || !slices.Contains(e.Choices, r.other) {
			e.Choices = append(e.Choices, r.one, r.other)
			e.findings = append(e.findings, r.item.Errorf(r.item.Position, "both %s and %s make it, and one render is one cluster", r.one, r.other).
				WithFix("name one of the two as the PATH"))
		}
	}
}

// A root is where the chain to an object starts.
type root struct {
	// object is the outermost deployer, or the object itself if it has none.
	object *kube.Object
	folder string
}

func rootOf(o *kube.Object) root {
	r := root{object: o}
	if deployers := o.Deployers(); len(deployers) > 0 {
		r.object = deployers[len(deployers)-1]
	}
	r.folder = filepath.Dir(r.object.Position.File)
	for step := range r.object.Chain() {
		r.folder = filepath.Dir(step.Position.File)
	}
	// Flux's bootstrap keeps its own objects in a subfolder of the cluster's.
	if filepath.Base(r.folder) == "flux-system" {
		r.folder = filepath.Dir(r.folder)
	}
	return r
}

// makerOf names an object's root, or its nearest deployer if the rival has the same root.
func makerOf(o *kube.Object, own, rival root) string {
	maker := own.object
	if own == rival {
		maker = o.Deployers()[0]
	}
	return fmt.Sprintf("%s (%s)", maker.Ref, maker.Position)
}

// ClusterOf names where an object is deployed. It is empty for the cluster that the outermost deployer runs in.
func ClusterOf(o *kube.Object) string {
	for step := range o.Chain() {
		if step.Cluster != "" {
			return step.Cluster
		}
	}
	return ""
}

func (e *expansion) warnOfClusters(items []*manifest.Item) {
	var first *manifest.Item
	for _, item := range items {
		if !e.isWorkload(item) {
			continue
		}
		first = cmp.Or(first, item)
		if one, other := ClusterOf(first.Object), ClusterOf(item.Object); one != other {
			e.note(item.Deployers()[0], checks.SeveralClusters.Finding(finding.Position{},
				"name the deployers of one cluster as the PATH, or annotate the others with "+e.config.ProfileAnnotation+": none",
				"it deploys to %s, and %s to %s", cmp.Or(other, "its own cluster"), first.Deployers()[0].Ref, cmp.Or(one, "its own cluster")))
			return
		}
	}
}
