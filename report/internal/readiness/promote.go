package readiness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/profiles"
)

// promote words, for each workload that is ready everywhere, the edit that outranks whatever opts it in today.
func (s *Survey) promote(config *profiles.Config) {
	unready := map[finding.Ref]bool{}
	for _, v := range s.Verdicts {
		unready[v.Ref()] = unready[v.Ref()] || !v.Ready
	}
	// names has those of the workloads for a rule, by namespace and kind.
	names := map[finding.Ref][]string{}
	for i := range s.Verdicts {
		v := &s.Verdicts[i]
		if unready[v.Ref()] || v.vpa.Labels[keys.Profile] == s.Profile {
			continue
		}
		annotation := config.ProfileAnnotation + ": " + s.Profile
		switch v.vpa.Annotations[keys.OptIn] {
		case keys.OptInRule:
			group := finding.Ref{Namespace: v.Namespace, Kind: v.Kind}
			v.Promotion, names[group] = "add the rule below", append(names[group], v.Workload)
		case keys.OptInTarget:
			v.Promotion = "set profile: " + s.Profile + " in its entry under targets"
		case keys.OptInParent:
			v.Promotion = "annotate it, or its deployer if all of that one's workloads are ready, with " + annotation
		default:
			v.Promotion = "annotate it with " + annotation
		}
	}
	var rules strings.Builder
	for _, group := range slices.SortedFunc(maps.Keys(names), func(a, b finding.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		fmt.Fprintf(&rules, "- match: {namespaces: [%s], kinds: [%s], names: [%s]}\n  profile: %s\n",
			quoted(group.Namespace), quoted(group.Kind), quoted(slices.Compact(names[group])...), quoted(s.Profile))
	}
	s.Rules = rules.String()
}

// quoted writes the entries of a YAML list, each as text whatever it holds.
func quoted(texts ...string) string {
	entries := make([]string, len(texts))
	for i, text := range texts {
		entries[i] = strings.ReplaceAll(strconv.QuoteToASCII(text), "`", `\x60`)
	}
	return strings.Join(entries, ", ")
}
