package sizing

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// outcomeOf returns false for a container that the sizing lacks, such as an injected sidecar.
func outcomeOf(s decide.Sizing, container string, name corev1.ResourceName) (decide.Outcome, bool) {
	for _, o := range s.Outcomes {
		if o.Container == container && o.Resource == name {
			return o, true
		}
	}
	return decide.Outcome{}, false
}

func describe(o decide.Outcome) string {
	if o.Changes() {
		return "set to " + evidence.Text(o.Resource, o.To.Request) + ": " + rightsize.Describe(o)
	}
	return "left: " + rightsize.Describe(o)
}

// blockOf returns a container's resources, to be pasted, or "" if they stay as they are.
func blockOf(s decide.Sizing, container string) string {
	if !slices.ContainsFunc(s.Outcomes, func(o decide.Outcome) bool {
		return o.Container == container && o.Changes()
	}) {
		return ""
	}
	var block []string
	for _, t := range s.Targets {
		if t.Moves() && t.Covers(container, t.Resource) {
			block = append(block,
				fmt.Sprintf("# Only with the pod's other containers, and %d%% as the %s target of %s.\n",
					t.To, t.Resource, finding.Printable(t.Scaler)))
		}
	}
	block = append(block, "resources:\n")
	for _, section := range kube.Sections {
		amounts := s.After.Container(container).In(section)
		var entries []string
		for _, name := range kube.Resources {
			if _, isSet := amounts.Get(name); isSet {
				entries = append(entries, string(name)+": "+amounts.Text(name)+"\n")
			}
		}
		if entries = slices.AppendSeq(entries, strings.Lines(amounts.Others)); len(entries) > 0 {
			block = append(block, "  "+string(section)+":\n    "+strings.Join(entries, "    "))
		}
	}
	return strings.Join(block, "")
}
