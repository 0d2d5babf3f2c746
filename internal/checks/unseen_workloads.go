package checks

import (
	"fmt"

	"github.com/vpagen/vpagen/internal/finding"
)

// UnseenWorkloads is reported by the loader too, which knows what it passed by.
var UnseenWorkloads = Check{
	Name:    "unseen-workloads",
	Default: finding.Warning,
	When:    "A kustomization lies below the one that was built, and nothing includes it.",
	Why:     "Its workloads get no VPA, and no check sees them.",
	Fix:     "Include it, or name its folder as a PATH.",
	Run:     func(*Pass) {},
}

// ThisAndMore starts a finding that stands for several of a kind: "this chart and 2 more were".
func ThisAndMore(kind string, count int) string {
	if count == 1 {
		return "this " + kind + " was"
	}
	return fmt.Sprintf("this %s and %d more were", kind, count-1)
}
