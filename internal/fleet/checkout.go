package fleet

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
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

// Contains reports whether a Canonical path is in the checkout.
func (c *Checkout) Contains(path string) bool { return isBelow(c.Top, path) }

// LinkTo returns a link in the checkout that leads to a Canonical file, or "".
func (c *Checkout) LinkTo(file string) string {
	if link := c.scan.fileLinks[file]; link != "" {
		return relative(link)
	}
	return ""
}
