package kube

import "github.com/vpagen/vpagen/internal/kube/keys"

// OptIn returns the annotation by which an object names a profile, and that name.
// Both are empty if it has none. Where key is absent, autovpa's annotation is read.
func (o *Object) OptIn(key string) (foundKey, profile string) {
	for _, candidate := range [...]string{key, keys.AutovpaProfile} {
		if profile := o.Annotations[candidate]; profile != "" {
			return candidate, profile
		}
	}
	return "", ""
}

// WhyIneligible says why a workload never gets a VPA, or returns "" if it may get one.
func (o *Object) WhyIneligible(kinds CustomKinds) string {
	switch {
	case o.Name == "":
		return "it has a generated name, which no VPA can target"
	case o.IsLocalConfig():
		return "it is local config"
	case o.Annotations["helm.sh/hook"] != "":
		return "it is a Helm hook"
	case o.Annotations["argocd.argoproj.io/hook"] != "":
		return "it is an Argo CD hook"
	case o.Controller != nil && kinds.IsWorkload(GroupKindOf(*o.Controller)):
		return "it is controlled by " + o.Controller.String()
	}
	return ""
}
