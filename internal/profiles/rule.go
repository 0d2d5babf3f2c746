package profiles

import (
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/suggest"
)

type rule struct {
	ruleFile
	selector labels.Selector
	origin   string
}

// Workload is what rules and name templates see of a workload.
type Workload struct {
	Kind, Namespace, Name string
	Labels                map[string]string
}

// Match returns the profile name of the first rule that matches, which may be
// "none", and says which rule that is. Both are empty if no rule matches.
func (c *Config) Match(w Workload) (profile, rule string) {
	for _, r := range c.rules {
		if matchesAny(r.Match.Namespaces, w.Namespace) && matchesAny(r.Match.Kinds, w.Kind) &&
			matchesAny(r.Match.Names, w.Name) && r.selector.Matches(labels.Set(w.Labels)) {
			return r.Profile, r.origin
		}
	}
	return "", ""
}

func matchesAny(patterns []string, text string) bool {
	return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, text) // patterns are checked on loading
		return matched
	})
}

func (l *loader) loadRules() {
	for i, written := range l.source.Rules {
		at := fmt.Sprintf("rules[%d]", i)
		l.checkProfileName(at+".profile", written.Profile)
		l.checkPatterns(at+".match.namespaces", written.Match.Namespaces)
		l.checkPatterns(at+".match.names", written.Match.Names)
		l.checkPatterns(at+".match.kinds", written.Match.Kinds)
		for _, pattern := range written.Match.Kinds {
			known := l.workloadKinds()
			if !slices.ContainsFunc(known, func(kind string) bool { return matchesAny([]string{pattern}, kind) }) {
				l.fail(at+".match.kinds", "%s", unknownKind(pattern, known))
			}
		}
		selector, err := labels.Parse(written.Match.Labels)
		if err != nil {
			l.fail(at+".match.labels", "%.200v; write it like \"tier in (web,api),team=shop\"", err)
		}
		l.config.rules = append(l.config.rules, rule{written, selector, fmt.Sprintf("%s, %s", at, l.position(at))})
	}
}

// RuleLabels returns the keys of the labels that the rules look at.
func (c *Config) RuleLabels() (labelKeys []string) {
	for _, r := range c.rules {
		requirements, _ := r.selector.Requirements()
		for _, requirement := range requirements {
			labelKeys = append(labelKeys, requirement.Key())
		}
	}
	return labelKeys
}

// ruleMayOptIn reports whether a rule could give a profile to a workload in a namespace, or in any if that is empty.
func (c *Config) ruleMayOptIn(namespace string) bool {
	return slices.ContainsFunc(c.rules, func(r rule) bool {
		return r.Profile != keys.ProfileNone && (namespace == "" || matchesAny(r.Match.Namespaces, namespace))
	})
}

func (l *loader) checkPatterns(at string, patterns []string) {
	if patterns != nil && len(patterns) == 0 {
		l.fail(at, "an empty list matches nothing; leave it out to match everything")
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			l.fail(at, "%.100q is not a pattern; use *, ? and [a-z] as in a shell", pattern)
		}
	}
}

func (l *loader) workloadKinds() (names []string) {
	for _, kind := range kube.BuiltinKinds {
		names = append(names, kind.Kind)
	}
	for _, kind := range l.source.Kinds {
		names = append(names, kind.Kind)
	}
	return names
}

func unknownKind(kind string, known []string) string {
	return fmt.Sprintf("%.100q is no workload kind, built in or under kinds; %s", kind, suggest.Fix(kind, known))
}
