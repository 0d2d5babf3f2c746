package fleet

import (
	"cmp"
	"context"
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

// A Checkout is every build that an edit may reach: the declared clusters, what the user named, and whatever else
// its structure shows.
type Checkout struct {
	// Top is Canonical.
	Top         string
	Deployments []Deployment
	// Named is what the user's paths hold. It is nil if there are none.
	Named *source.Input

	fleet   *Fleet
	scan    *scan
	entries []*entry
	// asked has the objects that the user named, each with the folder by which it was named.
	asked map[*kube.Object]string
	// copies has the objects of the user's paths that only stand for those of another build.
	copies map[Identity]bool
	// follows is true if the user also asks for what the deployers of those paths make.
	follows bool
	unseen  map[string]string
	// openHelmfiles were run, but may have environments that nothing lists.
	openHelmfiles []string
}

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

// Survey builds the whole checkout that some paths are in. With none, it is the chosen clusters that are asked for.
func (f *Fleet) Survey(ctx context.Context, paths []string) (*Checkout, error) {
	c := &Checkout{fleet: new(*f), asked: map[*kube.Object]string{}, copies: map[Identity]bool{}}
	// Whatever the user asks to follow, the others follow all.
	c.fleet.Options.Expand, c.fleet.Chosen = new(true), f.Clusters
	c.Top = f.top(paths)
	c.scan = scanCheckout(c.Top, f.Config)
	loads, _ := c.fleet.plan()
	for _, l := range loads {
		c.entries = append(c.entries, &entry{load: *l, isDeclared: true})
	}
	if err := c.fleet.buildEntries(ctx, c.entries); err != nil {
		return nil, err
	}
	candidates, err := c.fleet.deployerEntries(ctx, c.scan)
	if err == nil {
		err = c.add(ctx, append(candidates, c.scan.strayEntries()...))
	}
	if err == nil && len(paths) > 0 {
		err = c.addNamed(ctx, f, paths)
	}
	if err == nil {
		err = c.add(ctx, c.environmentEntries())
	}
	if err == nil {
		err = c.add(ctx, c.scan.otherEntries())
	}
	if err == nil {
		err = c.add(ctx, c.aliasEntries())
	}
	if err != nil {
		return nil, err
	}
	if c.Named != nil {
		c.findAsked()
	}
	c.Deployments = c.deployments(c.entries)
	for i, d := range c.Deployments {
		isChosen := func(chosen kube.Cluster) bool { return chosen.Name == d.ID }
		c.Deployments[i].IsAsked = len(paths) == 0 && slices.ContainsFunc(f.Chosen, isChosen)
	}
	c.findUnseen()
	return c, nil
}

func (f *Fleet) top(paths []string) string {
	switch {
	case len(paths) == 0:
		return source.CheckoutOf(filepath.Dir(f.Config.File))
	case paths[0] == "-":
		return source.CheckoutOf(".")
	}
	return source.CheckoutOf(paths[0])
}

func (c *Checkout) add(ctx context.Context, candidates []*entry) error {
	roots, err := c.fleet.roots(ctx, c.entries, candidates)
	c.entries = append(c.entries, roots...)
	return err
}

// otherEntries returns the overlays and folders that may be deployed by hand.
func (s *scan) otherEntries() []*entry {
	entries := s.kustomizationEntries(0)
	for _, e := range s.folderEntries(holdsWorkload | holdsRelease | holdsScaler) {
		entries = append(entries, e.withOwnFiles())
	}
	return entries
}

// strayEntries returns the deployers that lie in a kustomization or a chart and are no part of it. Such a one is often
// applied by hand.
func (s *scan) strayEntries() (entries []*entry) {
	strays := maps.Clone(s.inCharts)
	for file, found := range s.files {
		if !s.listed[file] && s.isInKustomization(filepath.Dir(file)) {
			strays[file] = found
		}
	}
	for _, file := range slices.Sorted(maps.Keys(strays)) {
		if strays[file]&holdsDeployer != 0 {
			e := s.newEntry(file, []string{file}, strays[file])
			e.isStray, entries = true, append(entries, e)
		}
	}
	return entries
}

// addNamed follows the deployers of the user's paths only if no other build does.
func (c *Checkout) addNamed(ctx context.Context, f *Fleet, paths []string) error {
	named := &entry{isNamed: true}
	named.cluster = kube.Cluster{Name: ".", Paths: paths, Values: f.Options.Values, Release: f.Options.Release}
	named.expand, named.isChosen = new(false), true
	err := c.fleet.buildEntries(ctx, []*entry{named})
	if err = cmp.Or(err, named.err); err != nil {
		return err
	}
	configs, err := named.input.Configs()
	named.follows = len(configs) > 0 && configs[0].Expand != nil && *configs[0].Expand
	named.follows = *cmp.Or(f.Options.Expand, &named.follows)
	twins := c.twins(named)
	isAlone := func(o *kube.Object) bool { return o.Deploys != nil && twins(o) == nil }
	if err == nil && slices.ContainsFunc(named.input.Objects(), isAlone) {
		named.expand = nil
		err = cmp.Or(c.fleet.buildEntries(ctx, []*entry{named}), named.err)
	}
	c.entries, c.Named = append(c.entries, named), named.input
	return err
}

// twins returns a function that finds what the other builds make of an object of the user's paths. An overlay that
// another includes may well be deployed by itself too, so that is no twin.
func (c *Checkout) twins(named *entry) func(*kube.Object) []*kube.Object {
	type origin struct {
		through, file string
		ref           finding.Ref
	}
	canonical := canonicalCache()
	index := map[origin][]*kube.Object{}
	for _, e := range c.entries {
		isOtherValues := func(file string) bool { return !e.values[canonical(file)] }
		if e == named || e.isAlias || slices.ContainsFunc(named.cluster.Values, isOtherValues) {
			continue
		}
		for _, o := range e.input.Objects() {
			written := o.Written()
			file := canonical(written.Position.File)
			throughs := []string{file, canonical(source.RootFile(o))}
			for step := range o.Chain() {
				if len(o.Deployers()) > 0 {
					throughs = append(throughs, canonical(step.Position.File))
				}
			}
			if o.IsFromChart() && len(o.Deployers()) > 0 {
				// A deployer chooses the release's name, and so the object's.
				throughs, written = append(throughs, ""), &kube.Object{Ref: finding.Ref{Kind: o.Kind}}
			}
			for _, through := range slices.Compact(slices.Sorted(slices.Values(throughs))) {
				index[origin{through, file, written.Ref}] = append(index[origin{through, file, written.Ref}], o)
			}
		}
	}
	return func(o *kube.Object) []*kube.Object {
		isItsLink := func(path string) bool { return isLink(path) && isBelow(filepath.Clean(path), source.RootFile(o)) }
		if slices.ContainsFunc(named.cluster.Paths, isItsLink) {
			return nil // another name may be another environment
		}
		written := o.Written()
		file := canonical(written.Position.File)
		twins := index[origin{canonical(source.RootFile(o)), file, written.Ref}]
		if o.IsFromChart() && twins == nil {
			return index[origin{"", file, finding.Ref{Kind: o.Kind}}]
		}
		return twins
	}
}

func canonicalCache() func(string) string {
	known := map[string]string{}
	return func(path string) string {
		if known[path] == "" {
			known[path] = source.Canonical(path)
		}
		return known[path]
	}
}

// findAsked marks the objects of the user's paths, or their twins where they have any.
func (c *Checkout) findAsked() {
	i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.isNamed })
	named := c.entries[i]
	twins := c.twins(named)
	c.follows = named.follows
	for _, o := range named.input.Objects() {
		root := o
		if deployers := o.Deployers(); len(deployers) > 0 {
			root = deployers[len(deployers)-1]
		}
		folder, others := filepath.Dir(source.RootFile(o)), twins(root)
		if others != nil {
			c.copies[Deployment{}.IdentityOf(root)] = true
		} else {
			others = []*kube.Object{root}
		}
		for _, asked := range others {
			c.asked[asked] = folder
		}
	}
}

// AskedAs returns the folder by which the user named an object or a deployer of it, or "".
func (c *Checkout) AskedAs(o *kube.Object) string {
	for _, from := range append(o.Deployers(), o) {
		if folder := c.asked[from]; folder != "" && (c.follows || from.Deploys == nil || isRelease(from)) {
			return folder
		}
	}
	return ""
}

// IsOfPaths reports whether an object is in the user's paths, or is deployed by one that is.
func (c *Checkout) IsOfPaths(o *kube.Object) bool {
	return slices.ContainsFunc(append(o.Deployers(), o), func(from *kube.Object) bool { return c.asked[from] != "" })
}

// Rebuild builds everything again, with drafts in place of those files.
func (c *Checkout) Rebuild(ctx context.Context, drafts source.Drafts) ([]Deployment, error) {
	var entries []*entry
	var loads []*load
	for _, e := range c.entries {
		again := new(*e)
		again.cluster.Paths = slices.DeleteFunc(slices.Clone(e.cluster.Paths), drafts.Deletes)
		entries, loads = append(entries, again), append(loads, &again.load)
	}
	err := c.fleet.run(ctx, loads, drafts)
	return c.deployments(entries), err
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

// Contains reports whether a Canonical path is in the checkout.
func (c *Checkout) Contains(path string) bool { return isBelow(c.Top, path) }

// NamedValues returns the files of values that the user gave for a chart.
func (c *Checkout) NamedValues() []string { return c.fleet.Options.Values }

// LinkTo returns a link in the checkout that leads to a Canonical file, or "".
func (c *Checkout) LinkTo(file string) string {
	if link := c.scan.fileLinks[file]; link != "" {
		return relative(link)
	}
	return ""
}

// HasValuesFor reports whether a file of values for an environment lies beside one that the user gave.
func (c *Checkout) HasValuesFor(name string) bool {
	return slices.ContainsFunc(c.NamedValues(), func(given string) bool {
		folder := filepath.Dir(source.Canonical(given))
		return slices.ContainsFunc(c.scan.all, func(file string) bool {
			own := filepath.Base(file)
			holdsValues := filepath.Base(folder) == "values" || wordValues.MatchString(own)
			return filepath.Dir(file) == folder && holdsValues && environmentName(own) == name
		})
	})
}
