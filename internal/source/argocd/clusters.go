package argocd

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

type clusterGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]string    `json:"values"`
	FlatList bool                 `json:"flatList"`
}

// metadataUse finds a template's use of a cluster's label or annotation, in either syntax.
var metadataUse = regexp.MustCompile(`metadata\.(labels|annotations)(?:\.([\w./-]+)| "([^"]+)")?`)

// needsOf returns the labels and annotations that a set's cluster generators and templates ask for.
func needsOf(spec *yaml.Node) (needs source.Wants, hasGenerator bool) {
	needs = source.Wants{}
	add := func(key, name string, values ...string) {
		want := source.Want{Key: key, Name: name}
		needs[want] = append(needs[want], values...)
	}
	for n := range yaml.Walk(yaml.Get(spec, "generators")) {
		var g clusterGenerator
		if body := yaml.Get(n, "clusters"); yaml.IsMap(body) && yaml.Decode(body, &g) == nil {
			hasGenerator = true
			for name, value := range g.Selector.MatchLabels {
				add("labels", name, value)
			}
			for _, requirement := range g.Selector.MatchExpressions {
				if requirement.Operator != metav1.LabelSelectorOpIn {
					requirement.Values = nil
				}
				add("labels", requirement.Key, requirement.Values...)
			}
		}
	}
	for n := range yaml.Walk(spec) {
		for _, match := range metadataUse.FindAllStringSubmatch(n.Value, -1) {
			if strings.Contains(n.Value, "{{") {
				add(match[1], match[2]+match[3])
			}
		}
	}
	delete(needs, source.Want{Key: "labels", Name: source.ClusterSecretLabel})
	return needs, hasGenerator
}

// findClusters keeps the clusters of which all is known that the set asks. For each other one, it returns why not.
func (s *set) findClusters(spec *yaml.Node) (unseen map[string]error) {
	needs, hasGenerator := needsOf(spec)
	if !hasGenerator {
		return nil
	}
	unseen = map[string]error{}
	registered := s.run.Registered()
	if len(registered) == 0 {
		unseen[""] = source.Unseen("declare the clusters with vpagen init, or commit their Secrets",
			"Git does not say which clusters its generator has")
		s.hasHome = true
	}
	for _, c := range registered {
		lacks := ""
		for want := range needs {
			if want.Key == "labels" && c.ArgoCD.Labels == nil ||
				lacks == "" && want.Key == "annotations" && c.ArgoCD.Annotations == nil {
				lacks = want.Key
			}
		}
		s.hasHome = s.hasHome || c.ArgoCD.IsHome()
		switch name := s.run.Destination(c.ArgoCD); {
		case source.IsUnknown(c.ArgoCD.Name):
			unseen[""] = source.Unseen(source.FixSetInGit, "only the cluster knows the name in a cluster's Secret")
		case lacks != "":
			unseen[name] = source.Unseen(fmt.Sprintf("set argocd.%s for it in the config, or {} if it has none", lacks),
				"Git does not have the %s of the cluster %s", lacks, c.Name)
		default:
			s.registered = append(s.registered, c)
		}
	}
	if len(unseen) > 0 {
		s.run.Want("argocd", "")
		for want, values := range needs {
			s.run.Want(want.Key, want.Name, values...)
		}
	}
	return unseen
}

// clusters is the cluster generator. The cluster that Argo CD runs in needs no Secret, and then has no labels.
func (s *set) clusters(body *yaml.Node) (all []parameters, err error) {
	var g clusterGenerator
	if err := yaml.Decode(body, &g); err != nil {
		return nil, fmt.Errorf("a cluster generator is malformed: %w; correct it", err)
	}
	takesAll := len(g.Selector.MatchLabels)+len(g.Selector.MatchExpressions) == 0
	candidates := slices.Clone(s.registered)
	if !s.hasHome {
		home := kube.Registration{Name: kube.InClusterName, Server: kube.InClusterServer}
		candidates = append(candidates, kube.Cluster{ArgoCD: home})
	}
	for _, c := range candidates {
		hasSecret := !c.ArgoCD.IsHome() || len(c.ArgoCD.Labels) > 0
		labels := map[string]string{source.ClusterSecretLabel: "cluster"}
		maps.Copy(labels, c.ArgoCD.Labels)
		if !takesAll && (!hasSecret || !selects(g.Selector, labels)) {
			continue
		}
		p := parameters{
			"name": c.ArgoCD.Name, "nameNormalized": normalize(c.ArgoCD.Name),
			"server": c.ArgoCD.Server, "project": c.ArgoCD.Project,
		}
		if hasSecret || len(c.ArgoCD.Annotations) > 0 {
			metadata := map[string]any{"labels": labels}
			if len(c.ArgoCD.Annotations) > 0 {
				metadata["annotations"] = c.ArgoCD.Annotations
			}
			p["metadata"] = metadata
		}
		if p, err = s.withValues(s.flattenIfLegacy(p), g.Values); err != nil {
			return nil, fmt.Errorf("a cluster generator's values fail: %w; correct them", err)
		}
		all = append(all, p)
	}
	if !g.FlatList {
		return all, nil
	}
	list := make([]map[string]any, len(all))
	for i, p := range all {
		list[i] = p
	}
	return []parameters{{"clusters": list}}, nil
}
