package readiness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// addPromotions describes, for each workload that is ready in every cluster, the edit that gives it the profile.
// That edit has to outrank whatever opts the workload in today.
func (r *Result) addPromotions(config *profiles.Config) {
	unready := map[finding.Ref]bool{}
	for _, v := range r.Verdicts {
		unready[v.Ref()] = unready[v.Ref()] || !v.Ready
	}
	// A VPA's label names the profile that "default" stands for.
	profile, _ := config.Profile(r.Profile)
	// ruleNames has the names of the workloads that need a rule, by namespace and kind.
	ruleNames := map[finding.Ref][]string{}
	for i := range r.Verdicts {
		v := &r.Verdicts[i]
		if unready[v.Ref()] || v.vpa.Labels[keys.Profile] == profile.Name {
			continue
		}
		annotation := config.ProfileAnnotation + ": " + r.Profile
		switch v.vpa.Annotations[keys.OptIn] {
		case keys.OptInRule:
			group := finding.Ref{Namespace: v.Namespace, Kind: v.Kind}
			ruleNames[group] = append(ruleNames[group], v.Workload)
			v.Promotion = "add the rule below"
			v.Rule = rulesFor(map[finding.Ref][]string{group: {v.Workload}}, r.Profile)
		case keys.OptInTarget:
			v.Promotion = "set profile: " + r.Profile + " in its entry under targets"
		case keys.OptInParent:
			v.Promotion = "annotate it, or its deployer if all of that one's workloads are ready, with " + annotation
		default:
			v.Promotion = "annotate it with " + annotation
		}
	}
	r.Rules = rulesFor(ruleNames, r.Profile)
}

// rulesFor returns YAML with one rule for each namespace and kind.
func rulesFor(names map[finding.Ref][]string, profile string) string {
	var rules strings.Builder
	byName := func(a, b finding.Ref) int { return cmp.Compare(a.String(), b.String()) }
	for _, group := range slices.SortedFunc(maps.Keys(names), byName) {
		fmt.Fprintf(&rules, "- match: {namespaces: [%s], kinds: [%s], names: [%s]}\n  profile: %s\n",
			quoted(group.Namespace), quoted(group.Kind), quoted(slices.Compact(names[group])...), quoted(profile))
	}
	return rules.String()
}

// quoted returns the entries of a YAML flow list.
func quoted(texts ...string) string {
	entries := make([]string, len(texts))
	for i, text := range texts {
		entries[i] = yaml.Word(text)
	}
	return strings.Join(entries, ", ")
}
