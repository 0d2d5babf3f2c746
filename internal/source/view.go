package source

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// A view is what a load knows of the clusters: what the config declares, and what the objects so far say. A build may
// ask before the object that answers it is made. So each answer is noted, and the load starts over if one has changed.
type view struct {
	// Cluster has the settings of the one that is built. Its Name is empty for paths that no config declares.
	Cluster  kube.Cluster
	declared []kube.Cluster
	// deployedRef is the ref that the checkout itself is deployed from, if the paths say.
	deployedRef string

	// These change only while no build runs.
	bySecret   map[string]kube.Registration
	registered []kube.Cluster
	// kinds has the versions of each CRD, by cluster.
	kinds map[string]map[schema.GroupKind][]string

	mutex sync.Mutex
	holds []func() bool
	wants Wants
}

func newView(cluster kube.Cluster, declared []kube.Cluster) *view {
	v := &view{Cluster: cluster, declared: declared, wants: Wants{}}
	v.bySecret, v.kinds = map[string]kube.Registration{}, map[string]map[schema.GroupKind][]string{}
	v.register()
	return v
}

func ask[Answer any](v *view, question func() Answer) Answer {
	answer := question()
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.holds = append(v.holds, func() bool { return reflect.DeepEqual(answer, question()) })
	return answer
}

// settle reports whether every answer still holds, and forgets them.
func (v *view) settle() bool {
	changed := slices.ContainsFunc(v.holds, func(holds func() bool) bool { return !holds() })
	v.holds = nil
	return !changed
}

// ClusterSecretLabel has the value "cluster" on a Secret that registers one with Argo CD.
const ClusterSecretLabel = "argocd.argoproj.io/secret-type"

func (v *view) learn(items []*manifest.Item) {
	hasSecret := false
	for _, item := range items {
		switch {
		case item.Definition != nil:
			cluster := item.ClusterName()
			if v.kinds[cluster] == nil {
				v.kinds[cluster] = map[schema.GroupKind][]string{}
			}
			v.kinds[cluster][item.Definition.Kind] = item.Definition.Versions
		case item.GroupKind() == kube.SecretKind && item.Labels[ClusterSecretLabel] == "cluster" &&
			item.ClusterName() == "":
			data := DataOf(item)
			hasSecret = true
			v.bySecret[item.Name] = kube.Registration{
				Name: cmp.Or(data["name"], item.Name), Server: data["server"], Project: data["project"],
				Labels: item.Labels, Annotations: maps.Collect(maps.All(item.Annotations)),
			}
		}
	}
	if hasSecret {
		v.register()
	}
}

// register lays each declared cluster over the Secret of its name or server.
func (v *view) register() {
	secrets := slices.SortedFunc(maps.Values(v.bySecret), func(a, b kube.Registration) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server))
	})
	v.registered = nil
	for _, c := range v.declared {
		own, secret := &c.ArgoCD, kube.Registration{}
		i := slices.IndexFunc(secrets, func(s kube.Registration) bool {
			return s.Name == cmp.Or(own.Name, c.Name) || sameServer(s.Server, own.Server) || s.IsHome() && own.IsHome()
		})
		if i >= 0 {
			secret = secrets[i]
			secrets = slices.Delete(secrets, i, i+1)
		}
		own.Name, own.Project = cmp.Or(own.Name, secret.Name, c.Name), secret.Project
		own.Server = cmp.Or(own.Server, secret.Server)
		own.Labels = layOver(secret.Labels, own.Labels)
		own.Annotations = layOver(secret.Annotations, own.Annotations)
		if own.IsHome() && len(v.bySecret) > 0 {
			// Git has the Secrets, and Argo CD's own cluster needs none.
			own.Labels = layOver(map[string]string{}, own.Labels)
			own.Annotations = layOver(map[string]string{}, own.Annotations)
		}
		switch {
		case own.Server == "" && own.IsHome():
			own.Server = kube.InClusterServer
		case own.Server == "" || own.Server == Unknown:
			own.Server = "https://" + c.Name + "." + Unknown // a template may pass it on as the destination
		}
		v.registered = append(v.registered, c)
	}
	for _, secret := range secrets {
		if secret.Server == Unknown {
			secret.Server = "https://" + secret.Name + "." + Unknown
		}
		v.registered = append(v.registered, kube.Cluster{Name: secret.Name, ArgoCD: secret})
	}
}

func layOver(under, over map[string]string) map[string]string {
	if under == nil {
		return over
	}
	merged := maps.Clone(under)
	maps.Copy(merged, over)
	return merged
}

func sameServer(a, b string) bool {
	return a != "" && strings.TrimRight(a, "/") == strings.TrimRight(b, "/")
}

// Registered returns the clusters that Argo CD knows, by the config or by a Secret in Git.
func (v *view) Registered() []kube.Cluster {
	return ask(v, func() []kube.Cluster { return v.registered })
}

// Destination returns the Name of the cluster that a deployer means by a name or a server, which is empty at home.
func (v *view) Destination(to kube.Registration) string {
	return ask(v, func() string {
		name := cmp.Or(to.Name, WithoutLogin(strings.TrimRight(to.Server, "/")))
		isHome := to.IsHome()
		for _, c := range v.registered {
			if c.ArgoCD.Name == to.Name || sameServer(to.Server, c.ArgoCD.Server) {
				name, isHome = c.Name, c.ArgoCD.IsHome()
				break
			}
		}
		if isHome {
			return ""
		}
		return name
	})
}

// InContext returns the Name of the cluster that a context of the kubeconfig leads to.
func (v *view) InContext(context string) string {
	if i := slices.IndexFunc(v.declared, func(c kube.Cluster) bool { return c.Context == context }); i >= 0 {
		return v.declared[i].Name
	}
	return context
}

// Served lists the APIs of the destination's CRDs, as Helm names them, for the groups that a chart may ask about.
func (r *Run) Served(mayAsk func(group string) bool) []string {
	return ask(r.view, func() (served []string) {
		for kind, versions := range r.kinds[r.destination] {
			if !mayAsk(kind.Group) {
				continue
			}
			for _, version := range versions {
				served = append(served, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Kind)
			}
		}
		slices.Sort(served)
		return slices.Compact(served)
	})
}

// A Want is an entry of the config that a build lacked. Key is argocd, labels, annotations, variables or mirrors.
type Want struct{ Key, Name string }

// Wants has the values that were asked for, if any.
type Wants map[Want][]string

// Want notes what the config could add.
func (v *view) Want(key, name string, values ...string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	want := Want{key, name}
	v.wants[want] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.wants[want], values))))
}
