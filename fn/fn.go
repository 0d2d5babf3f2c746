// Package fn renders a VerticalPodAutoscaler for each workload that opts in:
//
//	apiVersion: apps/v1
//	kind: Deployment
//	metadata:
//	  name: web
//	  annotations:
//	    vpagen.dev/profile: balanced
//
// It is pure: it reads no file, clock, environment or network.
package fn

import (
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// Object is a Kubernetes object, reduced to what rendering reads. Get them from Parse, and pass them on as they are.
type Object = *kube.Object

// Finding is one problem. It has a Severity, the name of its Check (empty for a
// problem that no config can turn off), its Object, File and Line where known,
// a Message, a Fix, and as its Cause the place of any other object that has a part in it.
// Its String method gives all of that as one line.
type Finding = finding.Finding

// Position is the File and Line of a Finding. Either is zero when it is unknown.
type Position = finding.Position

// Severity says whether a Finding fails the run.
type Severity = finding.Severity

// Ref names an object by APIVersion, Kind, Namespace and Name.
type Ref = finding.Ref

// The severities of a Finding.
const (
	SeverityError   = finding.Error
	SeverityWarning = finding.Warning
)

// Parse reads the objects in a YAML or JSON stream. Findings will name file as their place.
// errors.As finds the first Finding in its error, and Unwrap gives them all.
func Parse(file string, data []byte) ([]Object, error) {
	documents, err := manifest.Reader{}.Read(file, data)
	if err != nil {
		return nil, err
	}
	return manifest.Objects(documents), nil
}

// Options adjusts a render. The zero value is ready to use.
type Options struct {
	// Namespace is assumed for objects that have none. It is matched against, and never written.
	Namespace string
	// Explain fills each Decision's Settings and Chain.
	Explain bool
}

// Result is what a render decided.
type Result struct {
	// Decisions has one entry for each workload, in the input's order, then one for each of the config's targets.
	Decisions []Decision
	// Replaced has the indexes of the input's VPAs that the rendered ones supersede.
	Replaced []int
	Findings []Finding
}

// Decision says whether a workload gets a VPA, and why.
type Decision struct {
	Workload Ref `json:"workload"`
	// Index is the workload's place in the input, or -1 for a target that is not in it.
	Index int    `json:"-"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	// Profile is empty when the workload gets no VPA.
	Profile string `json:"profile,omitempty"`
	Reason  string `json:"reason"`
	// Failed is true when an error keeps the workload's VPA from being known.
	Failed   bool                         `json:"failed,omitempty"`
	VPA      *vpav1.VerticalPodAutoscaler `json:"-"`
	Settings []Setting                    `json:"settings,omitempty"`
	// Chain has what was built to reach the workload, from the outermost on. It is empty for an object of Parse.
	Chain []Step `json:"chain,omitempty"`
}

// Step is one thing that was built. Its Kind is kustomization, chart,
// or the kind of the Flux or Argo CD object that it names.
type Step struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Position
}

// Setting is one value of a VPA, and where it came from.
type Setting struct {
	Path   string `json:"path"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
	// Annotation is the key that made it depart from the profile. Narrowed is true if an autoscaler did.
	Annotation string `json:"-"`
	Narrowed   bool   `json:"-"`
	// Fitted is true if it keeps a built-in profile from harming this workload.
	Fitted bool `json:"-"`
}

// Failed reports whether a finding is an error. The output of such a render must not be applied.
func (r Result) Failed() bool { return finding.List(r.Findings).Failed() }

// VPAs returns the rendered VPAs, in the order of Decisions.
func (r Result) VPAs() (vpas []*vpav1.VerticalPodAutoscaler) {
	for _, decision := range r.Decisions {
		if decision.VPA != nil {
			vpas = append(vpas, decision.VPA)
		}
	}
	return vpas
}
