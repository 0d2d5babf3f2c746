package fleet

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
)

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
	c.follows = len(configs) > 0 && configs[0].Expand != nil && *configs[0].Expand
	c.follows = *cmp.Or(f.Options.Expand, &c.follows)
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
	canonical := source.CachedCanonical()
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

// findAsked marks the objects of the user's paths, or their twins where they have any.
func (c *Checkout) findAsked() {
	i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.isNamed })
	named := c.entries[i]
	twins := c.twins(named)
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

// NamedValues returns the files of values that the user gave for a chart.
func (c *Checkout) NamedValues() []string { return c.fleet.Options.Values }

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
