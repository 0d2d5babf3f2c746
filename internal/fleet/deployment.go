package fleet

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helmfile"
)

// Deployment is what one build sends to one cluster.
type Deployment struct {
	// ID stays the same in a build of drafts.
	ID string
	// Cluster has a name if it is declared, or is a destination.
	Cluster kube.Cluster
	// IsAsked is true for a declared cluster that is chosen.
	IsAsked bool
	// Input may have more than the Items.
	Input *source.Input
	Items []*manifest.Item
	Err   error
}

// Identity tells an object from all others of a checkout, and stays the same in a build of drafts.
type Identity struct {
	Deployment, Root string
	Deployer, Object finding.Ref
}

// IdentityOf returns the identity of one of the deployment's objects.
func (d Deployment) IdentityOf(o *kube.Object) Identity {
	id := Identity{Deployment: d.ID, Root: source.RootFile(o), Object: o.Ref}
	if deployers := o.Deployers(); len(deployers) > 0 {
		id.Deployer = deployers[0].Ref
	}
	return id
}

func (c *Checkout) deployments(entries []*entry) (all []Deployment) {
	_, loadOf := c.fleet.plan()
	isTaken := map[*manifest.Item]bool{}
	for i, e := range entries {
		for _, declared := range e.known {
			if e.isDeclared && loadOf[declared.Name].cluster.Name == e.cluster.Name {
				build := e.buildFor(declared)
				d := Deployment{ID: declared.Name, Cluster: declared, Input: build.Input, Err: build.Err}
				if build.Err == nil {
					d.Items = build.Input.Items()
				}
				for _, item := range d.Items {
					isTaken[item] = true
				}
				all = append(all, d)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(e.parts)) {
			// Another load has this part, with that cluster's own settings.
			isDeclared := func(other kube.Cluster) bool { return e.err == nil && e.partOf(other) == name }
			if !slices.ContainsFunc(e.known, isDeclared) {
				all = append(all, c.split(e, fmt.Sprint(i, " ", name), name, isTaken)...)
			}
		}
	}
	return all
}

// split makes a deployment of each overlay or chart in a part, and one of its plain files.
func (c *Checkout) split(e *entry, id, destination string, isTaken map[*manifest.Item]bool) (all []Deployment) {
	byRoot := map[string][]*manifest.Item{"": nil}
	for _, item := range e.parts[destination].Items() {
		root := item.Object
		if deployers := item.Deployers(); len(deployers) > 0 {
			root = deployers[len(deployers)-1]
		}
		key := ""
		if root.Origin != nil && len(item.Deployers()) == 0 {
			key = source.RootFile(root)
		}
		if !isTaken[item] && (!e.isNamed || !c.copies[Deployment{}.IdentityOf(root)]) {
			byRoot[key] = append(byRoot[key], item)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		cluster := kube.Cluster{
			Name: destination, Paths: e.cluster.Paths, Values: e.cluster.Values, Environment: e.cluster.Environment,
		}
		all = append(all, Deployment{
			ID: id + " " + root, Cluster: cluster, Input: e.parts[destination], Items: byRoot[root], Err: e.err,
		})
	}
	return all
}

// Names returns what evidence may call the cluster that an object goes to: its declared name, its destination, or
// else the folder or the values that its build starts from. For a build that failed, the object is nil.
func (c *Checkout) Names(d Deployment, o *kube.Object) (names []string) {
	if d.Cluster.Name != "" {
		return []string{d.Cluster.Name}
	}
	if o != nil && len(o.Deployers()) > 0 && isRelease(o.Deployers()[0]) ||
		d.Cluster.Environment != "" {
		return []string{helmfile.EnvironmentOf(d.Cluster)}
	}
	folders := d.Cluster.Paths
	if o != nil {
		folders = []string{source.RootFolder(o), c.AskedAs(o)}
	}
	for _, file := range d.Cluster.Values {
		names = append(names, environmentName(filepath.ToSlash(file)))
	}
	for _, folder := range folders {
		if folder != "" {
			absolute, _ := filepath.Abs(folder) // it has been read
			names = append(names, filepath.Base(absolute), filepath.Clean(folder))
		}
	}
	return names
}
