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

// A sourceID identifies an object as its file has it, before any build changed it.
type sourceID struct {
	file string
	ref  finding.Ref
}

func (e *expansion) sourceOf(item *manifest.Item) sourceID {
	written := item.Written()
	path := written.Position.File
	file, _ := Once(e.run, "canonical "+path, func() (string, error) { return Canonical(path), nil })
	return sourceID{file, written.Ref}
}

// shadow finds the objects of the paths that an expansion deploys from the same source. Those stay in the output,
// but count only as they are deployed. It reports whether one of them is a deployer, which was then followed in vain.
func (e *expansion) shadow(written map[sourceID][]*manifest.Item, made []*manifest.Item) (deployer bool) {
	for _, item := range made {
		deployers := item.Deployers()
		top := deployers[len(deployers)-1]
		// Of two that deploy each other, the first stays.
		if e.shadowed[top] {
			continue
		}
		for _, root := range written[e.sourceOf(item)] {
			if root.Object != top && !root.IsManagedVPA() && !e.shadowed[root.Object] {
				e.shadowed[root.Object] = true
				deployer = deployer || root.Deploys != nil
			}
		}
	}
	return deployer
}

// shadowLeftOut does the same for the objects of the paths that their own deployer leaves out.
func (e *expansion) shadowLeftOut(written map[sourceID][]*manifest.Item) (deployer bool) {
	for top, build := range e.entries {
		for id, roots := range written {
			for _, root := range roots {
				if root.Object != top && !e.shadowed[root.Object] && build.LeavesOut(id.file) {
					e.shadowed[root.Object] = true
					deployer = deployer || root.Deploys != nil
				}
			}
		}
	}
	clear(e.entries)
	return deployer
}

// keepOneOfEachWorkload drops the duplicates that an expansion made. Duplicates among the paths' own objects are left
// to the checks, as in a run with no expansion.
func (e *expansion) keepOneOfEachWorkload(roots []*manifest.Item) {
	for _, item := range roots {
		if e.isWorkload(item) && !e.shadowed[item.Object] && !item.IsLocalConfig() {
			e.claimed[claim{Key: item.Key(e.run.namespace)}] = item
		}
	}
	// Workloads that are opted out come last, so that a repository can leave out the deployers of another cluster.
	var wanted, optedOut []*manifest.Item
	for _, item := range e.items {
		if e.isWorkload(item) && e.isOptedOut(item.Object) {
			optedOut = append(optedOut, item)
		} else {
			wanted = append(wanted, item)
		}
	}
	e.items = slices.DeleteFunc(slices.Concat(wanted, optedOut), func(item *manifest.Item) bool {
		cluster := ""
		if e.Cluster.Name != "" {
			cluster = item.ClusterName()
		}
		return e.isWorkload(item) && item.WhyIneligible(e.kinds) == "" && !e.claim(item, cluster)
	})
	e.items = slices.DeleteFunc(e.items, func(item *manifest.Item) bool { return e.contested[item] })
	if e.Cluster.Name == "" {
		e.warnOfClusters(wanted)
	}
}

func (e *expansion) isOptedOut(o *kube.Object) bool { return e.annotatedProfile(o) == keys.ProfileNone }

// annotatedProfile returns the profile that an object or its nearest deployer is annotated with, or "".
func (e *expansion) annotatedProfile(o *kube.Object) string {
	_, profile := o.Chooser(e.config.ProfileAnnotation)
	return profile
}

// A claim is an object's place in a cluster. For a deployer, that is the one that it deploys to.
type claim struct {
	kube.Key
	cluster string
}

// claim reports whether an object is the first in its place. A second is an error, unless it is a mere repeat.
func (e *expansion) claim(item *manifest.Item, cluster string) bool {
	place := claim{item.Key(e.run.namespace), cluster}
	first := e.claimed[place]
	if first == nil || item.Deploys != nil && e.isOptedOut(first.Object) && !e.isOptedOut(item.Object) {
		e.claimed[place] = item
		return true
	}
	one, other := rootOf(first.Object), rootOf(item.Object)
	isDeclared := e.Cluster.Name != ""
	sameCluster := first.ClusterName() == item.ClusterName()
	isAlike := first.SameText(item) && e.annotatedProfile(first.Object) == e.annotatedProfile(item.Object)
	annotation := e.config.ProfileAnnotation
	problem := madeTwice(item, describeMaker(first.Object, one, other), describeMaker(item.Object, other, one))
	switch {
	case isAlike && sameCluster && (isDeclared || one.folder == other.folder):
	case e.isOptedOut(item.Object):
	case isDeclared:
		e.contest(first, item, cluster, problem.WithFix("remove one, or annotate it with "+annotation+": none"))
	case one.folder != other.folder:
		e.conflicts = append(e.conflicts, conflict{item, one.folder, other.folder})
	case !sameCluster:
		e.general = append(e.general, problem.WithFix(fixChooseCluster(first.Object, item.Object)))
	default:
		fix := "name the file of one as the PATH, or annotate the other with " + annotation + ": none"
		e.general = append(e.general, problem.WithFix(fix))
	}
	return false
}

// contest makes a duplicate a failure of the two that make it, so that the cluster's other deployers go on.
func (e *expansion) contest(first, second *manifest.Item, cluster string, problem finding.Finding) {
	e.contested[first], e.Contested = true, true
	for _, o := range []*kube.Object{first.Object, second.Object} {
		if o.Deploys == nil && len(o.Deployers()) > 0 {
			o = o.Deployers()[0]
		}
		e.outcomes = append(e.outcomes, Outcome{o, cluster, finding.List{problem}, true})
	}
}

func fixChooseCluster(one, other *kube.Object) string {
	return fmt.Sprintf("choose one, as with --cluster %s, or declare them all with vpagen init",
		cmp.Or(other.ClusterName(), one.ClusterName()))
}

func madeTwice(item *manifest.Item, one, other string) finding.Finding {
	return item.Errorf(item.Position, "both %s and %s make it, and one render is one cluster", one, other)
}

// A conflict is an object that two folders make.
type conflict struct {
	item       *manifest.Item
	one, other string
}

// reportConflicts replaces all findings by one for each pair of folders, since most would only come of mixing clusters.
func (e *expansion) reportConflicts() {
	// If outer deployers conflict, suggest only their folders. The overlays that they choose from are not clusters.
	isInner := func(c conflict) bool { return c.item.Deploys == nil || c.item.GroupKind() == kube.HelmReleaseKind }
	if outer := slices.DeleteFunc(slices.Clone(e.conflicts), isInner); len(outer) > 0 {
		e.conflicts = outer
	}
	e.general, e.outcomes = nil, nil
	for _, c := range e.conflicts {
		if !slices.Contains(e.Choices, c.one) || !slices.Contains(e.Choices, c.other) {
			e.Choices = append(e.Choices, c.one, c.other)
			problem := madeTwice(c.item, c.one, c.other)
			problem.Fix = "name one of the two as the PATH, or declare both with vpagen init"
			e.general = append(e.general, problem)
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
	r.folder = filepath.Dir(RootFile(r.object))
	// Flux's bootstrap keeps its own objects in a subfolder of the cluster's.
	if filepath.Base(r.folder) == "flux-system" {
		r.folder = filepath.Dir(r.folder)
	}
	return r
}

// describeMaker names an object's root, or its nearest deployer if the other object has the same root.
func describeMaker(o *kube.Object, own, other root) string {
	maker := own.object
	if own == other && len(o.Deployers()) > 0 {
		maker = o.Deployers()[0]
	}
	return fmt.Sprintf("%s (%s)", maker.Ref, maker.Position)
}

func (e *expansion) warnOfClusters(items []*manifest.Item) {
	var first *manifest.Item
	for _, item := range items {
		if !e.isWorkload(item) {
			continue
		}
		first = cmp.Or(first, item)
		if one, other := first.ClusterName(), item.ClusterName(); one != other {
			fix := fixChooseCluster(first.Object, item.Object)
			e.record(item.Deployers()[0], checks.SeveralClusters.Finding(finding.Position{}, fix,
				"it deploys to %s, and %s to %s",
				cmp.Or(other, "its own cluster"), first.Deployers()[0].Ref, cmp.Or(one, "its own cluster")))
			return
		}
	}
}

// RootFolder returns the folder of the paths that the chain to an object starts from.
func RootFolder(o *kube.Object) string { return rootOf(o).folder }
