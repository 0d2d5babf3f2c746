package main

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// A server is a cluster with no webhook.
type server struct {
	*bench
	*testcluster.Cluster
}

func (b *bench) onCluster(do func(server)) {
	c := must(testcluster.Start(testcluster.Options{}))
	defer func() { check(c.Stop()) }()
	do(server{b, c})
}

// A tenant is a fresh namespace whose Deployments exist, and the file of their VPAs.
type tenant struct {
	server
	size            int
	namespace, vpas string
}

func (s server) newTenant(size int) tenant {
	t := s.emptyTenant(size)
	parallel.Each(size, cluster.Workers, func(i int) {
		var workload appsv1.Deployment
		check(yaml.Unmarshal([]byte(workloadText(i, t.namespace)), &workload))
		check(s.Client.Create(s.ctx, &workload))
	})
	return t
}

// emptyTenant has no Deployments, for kubectl, which would not read them.
func (s server) emptyTenant(size int) tenant {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "fleet-"}}
	check(s.Client.Create(s.ctx, namespace))
	t := tenant{server: s, size: size, namespace: namespace.Name}
	workloads := s.write(fleet{size: size, namespace: t.namespace})
	t.vpas = workloads + ".vpas"
	s.run("", aVPA, 0, s.vpagen, "render", "--only-vpas", "-o", t.vpas, workloads)
	return t
}

func (t tenant) flags(args ...string) []string {
	return append(args, "--kubeconfig", t.Kubeconfig, "-n", t.namespace)
}

func (t tenant) vpactlApply(outcome string) sample {
	summary := fmt.Sprintf("%d %s in", t.size, outcome)
	return t.run("", summary, 1, t.vpactl, t.flags("apply", "-f", t.vpas, "--inventory", "fleet")...)
}

func (t tenant) kubectlApply() sample {
	return t.run("", "serverside-applied", t.size, t.kubectl, t.flags("apply", "--server-side", "-f", t.vpas)...)
}
