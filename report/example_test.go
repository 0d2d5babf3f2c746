package report_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/vpagen/vpagen/report"
)

func ExampleSnapshot_Rows() {
	snapshot, err := report.FromDump("dump.yaml", strings.NewReader(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web, namespace: shop}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
status: {recommendation: {containerRecommendations: [{containerName: app, target: {cpu: 200m}}]}}
`), report.Scope{Unmanaged: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range snapshot.Rows() {
		fmt.Println(row.Workload, row.Container, *row.CPU.Request, row.CPU.Target)
	}
	// Output: web app 1000 200
}
