package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/suggest"
)

func (l *load) buildFor(c kube.Cluster) Build {
	if l.err != nil {
		return Build{c, l.input, l.err}
	}
	part := l.parts[l.partOf(c)]
	if part == nil {
		return Build{c, l.input, l.nothingFor(c)}
	}
	own := *part
	own.Findings = slices.Clip(own.Findings)
	if c.Name == l.cluster.Name {
		own.Findings = append(own.Findings, l.warnOfUndeclared()...)
	}
	for _, file := range own.OutrankedConfigs() {
		own.Findings = append(own.Findings, finding.Finding{
			Severity: finding.Warning, Position: finding.Position{File: file},
			Message: "this config is not used, as another declares its cluster",
			Fix:     "move its settings there, and remove it",
		})
	}
	return Build{Cluster: c, Input: &own}
}

// partOf returns the name of a cluster's part.
func (l *load) partOf(c kube.Cluster) string {
	if l.isHome(c) {
		return ""
	}
	return c.Name
}

// isHome reports whether a cluster is the one that the outermost deployers run in. If the config does not say so,
// it is only where nothing suggests otherwise: a hub's own workloads must not get VPAs in another cluster.
func (l *load) isHome(c kube.Cluster) bool {
	i := slices.IndexFunc(l.input.Registered, func(other kube.Cluster) bool { return other.Name == c.Name })
	registration := l.input.Registered[i].ArgoCD
	hasServer := !source.IsUnknown(registration.Server)
	isFailedSet := func(o source.Outcome) bool {
		return o.Incomplete && o.Deployer.GroupKind() == kube.ApplicationSetKind
	}
	switch {
	case registration.IsHome():
		return true
	case len(l.input.LeadTo(c.Name)) > 0:
		return false
	case len(l.input.Destinations()) == 0 && !slices.ContainsFunc(l.input.Outcomes, isFailedSet):
		return !hasServer || !slices.ContainsFunc(l.input.Objects(), IsArgoCD)
	}
	hasSibling := slices.ContainsFunc(l.known, func(other kube.Cluster) bool {
		return other.Name != c.Name && recipeOf(other) == recipeOf(c)
	})
	return !hasServer && c.ArgoCD.Name == "" && !hasSibling
}

func (l *load) nothingFor(c kube.Cluster) error {
	names := append(l.input.Destinations(), kube.InClusterName)
	problem := finding.Errorf(c.Position, "no deployer of its paths has the destination %s", c.Name).
		WithFix("under its argocd, set the name or the server to one of " +
			strings.Join(names[:min(len(names), 10)], ", "))
	return append(slices.Clone(l.parts[""].Findings), problem)
}

// warnOfUndeclared finds the workloads that go to none of the config's clusters.
func (l *load) warnOfUndeclared() (warnings finding.List) {
	config, _ := l.input.Config() // the render reports what is wrong with it
	for name, part := range l.parts {
		takes := func(c kube.Cluster) bool { return c.Name == name || name == "" && l.isHome(c) }
		if config == nil || slices.ContainsFunc(l.known, takes) {
			continue
		}
		for _, o := range Workloads(part) {
			if _, profile := o.Chooser(config.ProfileAnnotation); profile == keys.ProfileNone ||
				len(o.Deployers()) == 0 {
				continue
			}
			deployer := o.Deployers()[0]
			warning := checks.SeveralClusters.Finding(deployer.Position,
				"add it to clusters, with these paths and that name or server under argocd",
				"it deploys to %s, which the config does not declare", cmp.Or(name, kube.InClusterName))
			warning.Object = deployer.Ref
			if !checks.IsIgnored(deployer, warning.Check) {
				warnings = append(warnings, warning)
				break
			}
		}
	}
	return l.input.Redact(warnings.Sorted())
}

// Pick returns the part of an input that goes to one destination, for paths that no config declares.
func Pick(input *source.Input, name string) (*source.Input, error) {
	parts, names := input.Parts(), append(input.Destinations(), kube.InClusterName)
	isHome := func(c kube.Cluster) bool { return c.Name == name && c.ArgoCD.IsHome() }
	switch {
	case name == kube.InClusterName || slices.ContainsFunc(input.Registered, isHome):
		return parts[""], nil
	case slices.Contains(names, name):
		return parts[name], nil
	}
	problem := finding.Errorf(finding.Position{}, "no deployer of the paths has the destination %.100q", name)
	return input, append(input.Findings, problem.WithFix(suggest.Fix(name, names)))
}
