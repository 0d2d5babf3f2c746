package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
)

// Discovery is what a checkout's structure says of its clusters.
type Discovery struct {
	Clusters []Found
	// PassedBy has the paths of the builds that no cluster deploys, and that are not taken for one.
	PassedBy []string
}

// Found is a cluster that was discovered, and built. It has no Output if each usual place would reach another too.
type Found struct {
	Build
	// DeploysOutput is true if a deployer for that exists already.
	DeploysOutput bool
}

// Discover finds the clusters of the checkout at a Canonical folder. The fleet gives only its Options and Progress.
func (f *Fleet) Discover(ctx context.Context, top string) (d Discovery, _ error) {
	s := scanCheckout(top, &profiles.Config{File: filepath.Join(top, source.ConfigFile), Exclude: []string{"**/.*"}})
	candidates, err := f.deployerEntries(ctx, s)
	if err != nil {
		return d, err
	}
	roots, err := f.roots(ctx, nil, candidates)
	if err != nil {
		return d, err
	}
	var entries []*entry
	for _, e := range roots {
		if isStray(e, roots, candidates) {
			d.PassedBy = append(d.PassedBy, e.cluster.Name)
		} else if e.deploysSomething() {
			entries = append(entries, e)
		}
	}
	if entries, err = f.regroup(ctx, s, entries); err != nil {
		return d, err
	}
	var clusters []draftCluster
	for _, e := range entries {
		clusters = e.addClusters(clusters)
	}
	for _, e := range s.kustomizationEntries(holdsWorkload | holdsRelease) {
		switch {
		case e.holds&holdsDeployer != 0, slices.ContainsFunc(roots, e.isReadBy),
			slices.ContainsFunc(entries, e.isReadBy):
		case len(entries) == 0 || s.isOverlayOfItsOwn(e, entries):
			clusters = addOverlay(clusters, e, s)
		default:
			d.PassedBy = append(d.PassedBy, e.cluster.Name)
		}
	}
	d.PassedBy = slices.Compact(slices.Sorted(slices.Values(d.PassedBy)))
	d.Clusters, err = f.placeOutputs(ctx, top, named(s.addHelmfiles(clusters)))
	return d, err
}

// isStray finds an entry that is more likely left over than deployed: one that is far from the places where Flux says
// that it starts, or a chart that gives less than another entry does, having no workloads or no environments.
func isStray(e *entry, roots, candidates []*entry) bool {
	if e.isChart {
		works := func(e *entry) bool { return e.err == nil && len(Workloads(e.input)) > 0 }
		return slices.ContainsFunc(roots, func(other *entry) bool {
			isOtherChart := other.cluster.Name != e.cluster.Name
			return isOtherChart && works(other) && (!works(e) || len(e.cluster.Values) < len(other.cluster.Values))
		})
	}
	isBootstrap := func(other *entry) bool { return other.isBootstrap }
	if e.holds&holdsFlux == 0 || e.isBootstrap || !slices.ContainsFunc(roots, isBootstrap) {
		return false
	}
	return !slices.ContainsFunc(candidates, func(other *entry) bool {
		return other.isBootstrap && (filepath.Dir(other.cluster.Name) == filepath.Dir(e.cluster.Name) ||
			other.isReadBy(e))
	})
}

func (e *entry) deploysSomething() bool {
	hasDeployer := slices.ContainsFunc(e.input.Objects(), func(o *kube.Object) bool { return o.Deploys != nil })
	return e.err != nil || e.isBootstrap || hasDeployer && (len(Workloads(e.input)) > 0 || hasGap(e.input))
}

func hasGap(input *source.Input) bool {
	return slices.ContainsFunc(input.Outcomes, func(o source.Outcome) bool { return o.Incomplete })
}

// isOverlayOfItsOwn reports whether an overlay is an environment that is deployed by hand, beside Flux or Argo CD.
// While one of their deployers is not followed, it may be that one's.
func (s *scan) isOverlayOfItsOwn(e *entry, entries []*entry) bool {
	folder := filepath.Dir(e.own[0])
	hasBase := slices.ContainsFunc(s.kustomizations[folder].Includes, func(path string) bool {
		return !isBelow(folder, path)
	})
	mayDeployIt := func(other *entry) bool {
		return other.err != nil || slices.ContainsFunc(other.input.Outcomes, func(o source.Outcome) bool {
			return o.Incomplete && o.Deployer.GroupKind() != kube.HelmReleaseKind
		})
	}
	return hasBase && e.holds&^holdsScaler == holdsWorkload && !slices.ContainsFunc(entries, mayDeployIt)
}

// regroup corrects the entries that folders alone get wrong. Root apps that make the same workloads are each a
// cluster's. ApplicationSets that wait for clusters are all one Argo CD's, along with any Secrets of clusters.
func (f *Fleet) regroup(ctx context.Context, s *scan, entries []*entry) (kept []*entry, _ error) {
	var changed []*entry
	var hub *entry
	for _, e := range entries {
		_, lacksClusters := e.input.Wants[source.Want{Key: "argocd"}]
		switch {
		case e.input.Contested && e.hasOnlyRootApps():
			for _, file := range e.own {
				changed = append(changed, s.newEntry(file, []string{file}, e.holds))
			}
		case !lacksClusters || e.isChart || e.holds&holdsFlux != 0:
			kept = append(kept, e)
		case hub == nil:
			hub, changed = e, append(changed, e)
		case len(Workloads(e.input)) > 0:
			kept = append(kept, e)
		default:
			hub.name = []string{kube.InClusterName}
			hub.cluster.Paths = append(hub.cluster.Paths, e.cluster.Paths...)
		}
	}
	if hub != nil {
		for _, file := range slices.Concat(slices.Collect(maps.Values(s.loose(holdsClusterSecret)))...) {
			if !hub.files[file] {
				hub.cluster.Paths = append(hub.cluster.Paths, relative(file))
			}
		}
		slices.Sort(hub.cluster.Paths)
	}
	return append(kept, changed...), f.buildEntries(ctx, changed)
}

func (e *entry) hasOnlyRootApps() bool {
	deploysDeployers := map[string]bool{}
	for _, o := range e.input.Objects() {
		if o.Deploys != nil && len(o.Deployers()) > 0 {
			deploysDeployers[source.Canonical(source.RootFile(o))] = true
		}
	}
	return len(e.own) > 1 && !slices.ContainsFunc(e.own, func(file string) bool { return !deploysDeployers[file] })
}

// A draftCluster has yet to get a name that no other has.
type draftCluster struct {
	kube.Cluster
	words []string
	// destination is what deployers call it, if it is away from home. bases has those of its overlays.
	destination string
	bases       []string
}

// addClusters adds the entry's home, unless that only deploys to others, and each of its destinations.
func (e *entry) addClusters(clusters []draftCluster) []draftCluster {
	destinations := slices.DeleteFunc(e.input.Destinations(), func(name string) bool {
		return source.IsUnknown(name) || strings.Contains(name, "{{")
	})
	if len(destinations) == 0 || len(Workloads(e.parts[""])) > 0 {
		home := draftCluster{Cluster: e.cluster, words: e.name}
		if len(destinations) > 0 {
			home.words = append(slices.Clone(e.name), kube.InClusterName)
		}
		if slices.ContainsFunc(e.input.Objects(), IsArgoCD) || len(destinations) > 0 {
			home.ArgoCD.Name = kube.InClusterName
			i := slices.IndexFunc(e.input.Registered, func(c kube.Cluster) bool { return c.ArgoCD.IsHome() })
			if i >= 0 {
				home.ArgoCD = kube.Registration{Name: e.input.Registered[i].ArgoCD.Name}
			}
		}
		clusters = append(clusters, home)
	}
	for _, name := range destinations {
		i := slices.IndexFunc(clusters, func(c draftCluster) bool {
			return c.destination == name && slices.Equal(c.Values, e.cluster.Values)
		})
		if i >= 0 {
			clusters[i].Paths = slices.Concat(clusters[i].Paths, e.cluster.Paths)
			continue
		}
		c := draftCluster{Cluster: e.cluster, words: append(slices.Clone(e.name), name), destination: name}
		if _, host, isURL := strings.Cut(name, "://"); isURL {
			c.ArgoCD.Server, c.words[len(e.name)] = name, host
		}
		clusters = append(clusters, c)
	}
	return clusters
}

// addOverlay takes overlays of the same name for one cluster's, if they are of different bases.
func addOverlay(clusters []draftCluster, e *entry, s *scan) []draftCluster {
	bases := s.basesOf(filepath.Dir(e.own[0]))
	for i, c := range clusters {
		shares := slices.ContainsFunc(bases, func(file string) bool { return slices.Contains(c.bases, file) })
		if c.bases != nil && !shares && c.words[len(c.words)-1] == e.name[len(e.name)-1] {
			clusters[i].Paths = slices.Concat(c.Paths, e.cluster.Paths)
			clusters[i].bases = slices.Concat(c.bases, bases)
			return clusters
		}
	}
	return append(clusters, draftCluster{Cluster: e.cluster, words: e.name, bases: append(bases, e.own...)})
}

// basesOf returns the files with workloads that a kustomization builds on.
func (s *scan) basesOf(folder string) (files []string) {
	seen := map[string]bool{}
	for queue := []string{folder}; len(queue) > 0; queue = queue[1:] {
		if path := queue[0]; !seen[path] {
			seen[path], queue = true, append(queue, s.kustomizations[path].Includes...)
			if s.files[path]&^holdsScaler != 0 {
				files = append(files, path)
			}
		}
	}
	return files
}

var notInName = regexp.MustCompile(`[^\w.-]+`)

// named calls each cluster by as few of its last words as tell it from the others.
func named(drafts []draftCluster) (clusters []kube.Cluster) {
	nameOf := func(c draftCluster, words int) string {
		name := strings.Join(c.words[max(0, len(c.words)-words):], "-")
		return cmp.Or(strings.Trim(notInName.ReplaceAllString(name, "-"), "._-"), "cluster")
	}
	taken := map[string]bool{}
	for i, c := range drafts {
		words := 1
		isShared := func(other draftCluster) bool { return nameOf(other, words) == nameOf(c, words) }
		for words < len(c.words) && (slices.ContainsFunc(drafts[:i], isShared) ||
			slices.ContainsFunc(drafts[i+1:], isShared)) {
			words++
		}
		if c.Name = nameOf(c, words); taken[c.Name] {
			c.Name = fmt.Sprint(c.Name, "-", i+1)
		}
		if c.destination != "" && c.destination != c.Name && c.ArgoCD.Server == "" {
			c.ArgoCD.Name = c.destination
		}
		taken[c.Name], clusters = true, append(clusters, c.Cluster)
	}
	slices.SortFunc(clusters, func(a, b kube.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return clusters
}
