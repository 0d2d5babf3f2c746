package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: service-%[1]d
  namespace: %[2]s
  labels:
    app: service-%[1]d
    team: team-%[3]d
  annotations:
    vpagen.dev/profile: %[4]s
spec:
  replicas: 3
  selector:
    matchLabels:
      app: service-%[1]d
  template:
    metadata:
      labels:
        app: service-%[1]d
    spec:
      containers:
      - name: app
        image: registry.example.com/service-%[1]d:1.2.3
        ports:
        - containerPort: 8080
        env:
        - name: LOG_LEVEL
          value: info
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            memory: 256Mi
`

// neighbours gives the checks something to find, and something to search.
const neighbours = `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: service-%[1]d, namespace: %[2]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: service-%[1]d}
  minReplicas: 2
  maxReplicas: 9
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: service-%[1]d, namespace: %[2]s}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: service-%[1]d}}
`

// budgetByExpression allows no disruption, so the check has to find every pod that it selects.
const budgetByExpression = `---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: service-%[1]d, namespace: %[2]s}
spec:
  minAvailable: 3
  selector: {matchExpressions: [{key: app, operator: In, values: [service-%[1]d]}]}
`

func workloadText(i int, namespace string) string {
	return fmt.Sprintf(deployment, i, namespace, i%20, []string{"balanced", "observe", "initial", "memory"}[i%4])
}

// A fleet is a number of Deployments in one namespace, all opted in, over the four built-in profiles.
type fleet struct {
	size      int
	namespace string
	// withScalers gives every fourth an HPA and a PodDisruptionBudget.
	withScalers bool
	// withBudgets gives each a PodDisruptionBudget with matchExpressions.
	withBudgets    bool
	asResourceList bool
}

// write returns a file that holds the fleet.
func (b *bench) write(f fleet) string {
	file := must(os.CreateTemp(b.folder, "fleet-*.yaml"))
	f.namespace = cmp.Or(f.namespace, "fleet")
	out := bufio.NewWriter(file)
	put := func(text string) { must(out.WriteString(text)) }
	if f.asResourceList {
		put("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n")
	}
	for i := range f.size {
		text := workloadText(i, f.namespace)
		if f.asResourceList {
			put("- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n")
		} else {
			put("---\n" + text)
		}
		if f.withBudgets {
			put(fmt.Sprintf(budgetByExpression, i, f.namespace))
		}
		if f.withScalers && i%4 == 0 {
			put(fmt.Sprintf(neighbours, i, f.namespace))
		}
	}
	check(errors.Join(out.Flush(), file.Close()))
	return file.Name()
}
