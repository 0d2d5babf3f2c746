package source

import (
	"cmp"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// record adds a builder's findings about an object. Those with no position get the object's.
func (e *expansion) record(about *kube.Object, err error) {
	e.recordIn(about.ClusterName(), about, err)
}

func (e *expansion) recordIn(cluster string, about *kube.Object, err error) {
	if err == nil {
		return
	}
	outcome := Outcome{Deployer: about, Cluster: cluster}
	for _, f := range finding.From(err).At(about.Position) {
		f.Object = cmp.Or(f.Object, about.Ref)
		hides := f.Check == checks.UnseenWorkloads.Name || f.Severity == finding.Error
		outcome.Incomplete = outcome.Incomplete || hides
		if !e.isOptedOut(about) && !checks.IsIgnored(about, f.Check) {
			outcome.Findings = append(outcome.Findings, f)
		}
	}
	e.outcomes = append(e.outcomes, outcome)
}

// Outcome is what came of following a deployer.
type Outcome struct {
	Deployer *kube.Object
	// Cluster names the one that it concerns.
	Cluster  string
	Findings finding.List
	// Incomplete is true if it may deploy more than is in view. It then has an error or unseen-workloads among its
	// findings, unless it has opted out or ignores that check.
	Incomplete bool
}
