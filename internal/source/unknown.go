package source

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Unknown stands in for a value that only the cluster knows. It passes for a name, so that a build can go on and show where it ends up.
const Unknown = "vpagenunknown"

// IsUnknown reports whether such a value has reached any of the texts.
func IsUnknown(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), Unknown) })
}

// CommitTheValue is the way out for what depends on an Unknown.
const CommitTheValue = "set that value in Git, unencrypted, or " + ListUnderTargets

var nameIsUnknown = Unseen(CommitTheValue, "its name or namespace depends on a value that only the cluster knows")

// dropUnknown takes what an Unknown has reached out of a workload. It reports whether enough is left for a VPA.
func (e *expansion) dropUnknown(o *kube.Object) bool {
	if o.Ineligible(e.kinds) != "" {
		return true
	}
	decisive := []string{o.Name, o.Namespace}
	for _, from := range append([]*kube.Object{o}, o.Deployers()...) {
		for key, value := range from.Annotations {
			if strings.HasPrefix(key, keys.Prefix) || key == e.config.ProfileAnnotation {
				decisive = append(decisive, value)
			}
		}
	}
	var spoilt []string
	for _, container := range o.Pods.Containers() {
		decisive = append(decisive, container.Name)
		if IsUnknown(container.Requests.CPU, container.Requests.Memory, container.Limits.CPU, container.Limits.Memory) {
			spoilt = append(spoilt, "the resources of container "+container.Name)
		}
	}
	if IsUnknown(decisive...) {
		e.note(o.Deployers()[0], checks.UnseenWorkloads.Finding(o.Position, CommitTheValue,
			"%s is not seen, as a name or an annotation of it depends on a value that only the cluster knows", o.Ref))
		return false
	}
	for _, key := range e.config.CopyLabels {
		if IsUnknown(o.Labels[key]) {
			delete(o.Labels, key)
			spoilt = append(spoilt, "label "+key)
		}
	}
	for _, what := range spoilt {
		e.note(o, checks.ClusterValue.Finding(o.Position, "set that value in Git, unencrypted", "only the cluster knows %s, so the VPA does without", what))
	}
	return true
}

// secrets has the values that a run took from Secrets.
type secrets struct {
	mutex  sync.Mutex
	values []string
}

// shortestSecret keeps words such as "true" in the findings.
const shortestSecret = 6

// KeepSecret keeps a value out of the run's findings.
func (r *Run) KeepSecret(value string) {
	r.secrets.mutex.Lock()
	defer r.secrets.mutex.Unlock()
	if value = strings.TrimSpace(value); len(value) >= shortestSecret && !IsUnknown(value) {
		r.secrets.values = append(r.secrets.values, value)
	}
}

// Redact takes the values of Secrets out of findings, and shows each Unknown as such.
func (in *Input) Redact(findings finding.List) finding.List {
	if in.secrets == nil {
		return findings
	}
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(in.secrets.values), func(a, b string) int { return len(b) - len(a) }) {
		// A message may quote a value, or only its start.
		pairs = append(pairs, value, "***", strings.Trim(fmt.Sprintf("%.100q", value), `"`), "***")
	}
	hide, show := strings.NewReplacer(pairs...), strings.NewReplacer(Unknown, "<unknown>")
	for i := range findings {
		f := &findings[i]
		f.Message, f.Fix = show.Replace(hide.Replace(f.Message)), hide.Replace(f.Fix)
		f.Object.Name, f.Object.Namespace = show.Replace(f.Object.Name), show.Replace(f.Object.Namespace)
	}
	return findings
}
