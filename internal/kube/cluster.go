package kube

import (
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
)

// Cluster is a place that objects are deployed to. A config declares one, or a Secret in Git registers it with
// Argo CD. Everything else refers to it by its Name.
type Cluster struct {
	Name    string   `json:"name" required:"true" doc:"What --cluster and NAME= call it."`
	Paths   []string `json:"paths" required:"true" doc:"What is deployed to it, from the config's folder."`
	Output  string   `json:"output" doc:"The file for its VPAs, inside the checkout."`
	Context string   `json:"context" doc:"Its context in the kubeconfig; by default, the name."`

	Values      []string `json:"values" doc:"Files of values, for a path that is a chart."`
	Release     string   `json:"release" doc:"The release's name, for a path that is a chart."`
	Namespace   string   `json:"namespace" doc:"That chart's namespace, and that of objects which name none."`
	Environment string   `json:"environment" doc:"The environment, for a path that is a helmfile."`

	KubeVersion string            `json:"kubeVersion" doc:"The version of Kubernetes that charts see."`
	APIVersions []string          `json:"apiVersions" doc:"APIs beside the built-in ones and the CRDs in view."`
	Variables   map[string]string `json:"variables" doc:"What only the cluster has, for Flux or a helmfile."`
	ArgoCD      Registration      `json:"argocd" doc:"The cluster as Argo CD knows it."`
	Prometheus  Prometheus        `json:"prometheus" doc:"Where report and rightsize find its history of usage."`

	Position finding.Position `json:"-"`
}

// Prometheus is a server with the metrics of a cluster.
type Prometheus struct {
	URL      string `json:"url" doc:"What comes before /api/v1/query, with no credential."`
	Selector string `json:"selector" doc:"Matchers for this cluster's series, if the server has several."`
}

// Registration is what Argo CD's Secret says of a cluster. A nil map is unknown, and an empty one is empty.
type Registration struct {
	Name        string            `json:"name" doc:"By default, the cluster's; in-cluster for Argo CD's own."`
	Server      string            `json:"server" doc:"The URL of its API server."`
	Labels      map[string]string `json:"labels" doc:"For cluster generators."`
	Annotations map[string]string `json:"annotations" doc:"For cluster generators."`
	Project     string            `json:"-"`
}

// What Argo CD calls the cluster that it runs in.
const (
	InClusterName   = "in-cluster"
	InClusterServer = "https://kubernetes.default.svc"
)

// IsHome reports whether it is the cluster that Argo CD runs in.
func (r Registration) IsHome() bool {
	return strings.Contains(r.Server, "//kubernetes.default.svc") || r.Server == "" && r.Name == InClusterName
}

// ClusterName names where an object is deployed. It is empty at home, where the outermost deployer runs.
func (o *Object) ClusterName() string {
	for step := range o.Chain() {
		if step.Cluster != "" {
			return step.Cluster
		}
	}
	return ""
}
