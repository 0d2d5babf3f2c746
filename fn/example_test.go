package fn_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/profiles"
)

func ExampleRender() {
	objects, err := fn.Parse("web.yaml", []byte(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {vpagen.dev/profile: balanced}
spec: {replicas: 2}
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, vpa := range fn.Render(objects, nil, fn.Options{}).VPAs() {
		fmt.Println(vpa.Name, *vpa.Spec.UpdatePolicy.UpdateMode)
	}
	// Output: web-deployment InPlaceOrRecreate
}

// A config's rules opt workloads in, and each decision says why.
func ExampleRender_rules() {
	config, err := profiles.Parse("vpagen.yaml", []byte(`
apiVersion: vpagen.dev/v1
kind: VPAProfiles
rules:
- match: {kinds: [StatefulSet]}
  profile: observe
`))
	if err != nil {
		log.Fatal(err)
	}
	objects, err := fn.Parse("apps.yaml", []byte(`
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, decision := range fn.Render(objects, config, fn.Options{}).Decisions {
		fmt.Printf("%s: %q, %s\n", decision.Workload, decision.Profile, decision.Reason)
	}
	// Output:
	// StatefulSet db: "observe", rules[0], vpagen.yaml:5
	// Deployment web: "", nothing opts it in
}

func ExampleResult_Failed() {
	objects, err := fn.Parse("web.yaml", []byte(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {vpagen.dev/profile: balnced}
`))
	if err != nil {
		log.Fatal(err)
	}
	if result := fn.Render(objects, nil, fn.Options{}); result.Failed() {
		fmt.Println(result.Findings[0])
	}
	// Output: web.yaml:5: error: Deployment web: unknown profile "balnced"; did you mean "balanced"?
}

// An error of Parse, or of profiles.Parse, holds findings.
func ExampleParse_error() {
	_, err := fn.Parse("web.yaml", []byte("kind: Deployment\nkind: Service\n"))
	if problem, ok := errors.AsType[fn.Finding](err); ok {
		fmt.Println(problem.Line, problem.Message)
	}
	// Output: 2 key "kind" is repeated from line 1
}

// A program can add findings of its own to those of a render.
func ExampleFinding() {
	fmt.Println(fn.Finding{
		Severity: fn.SeverityWarning, Check: "team-label", Position: fn.Position{File: "web.yaml", Line: 1},
		Object: fn.Ref{Kind: "Deployment", Name: "web"}, Message: "it has no team label", Fix: "add one",
	})
	// Output: web.yaml:1: warning: Deployment web: it has no team label; add one [team-label]
}
