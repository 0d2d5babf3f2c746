package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/suggest"
)

var misplacedAnnotation = Check{
	Name:    "misplaced-annotation",
	Default: finding.Warning,
	When: "The opt-in is only on the pod template, is a label, has a misspelt prefix such as `vpagen.io/`, uses `vpagen.dev/profile` although `profileAnnotation` names another key, " +
		"or is on a misspelt kind or a custom kind that is not under `kinds`. " +
		"Or an override, such as `vpagen.dev/update-mode`, is only on the pod template or the Namespace, or `vpagen.dev/name` is on a HelmRelease, a Flux Kustomization or an Application.",
	Why: "It is not read there, so the workload gets no VPA, or not the one that was meant.",
	Fix: "Put it under the workload's own `metadata.annotations`. Add a custom kind to `kinds`.",
	Run: func(p *Pass) {
		workloads := make(map[*kube.Object]bool, len(p.Workloads))
		for _, w := range p.Workloads {
			if workloads[w.Object] = true; w.Eligible && !w.ChosenByAnnotation {
				reportMisplaced(p, w)
			}
		}
		reportUnreadOverrides(p)
		for _, o := range p.Graph.Objects {
			key := optInKey(p, o.Annotations)
			switch {
			case o.GroupKind() == kube.NamespaceKind && key == "" && optInKey(p, o.Labels) != "":
				p.report(o, "move it to metadata.annotations", "%s is a label here", optInKey(p, o.Labels))
			case o.Deploys != nil && o.Annotations[keys.Name] != "" && !workloads[o]:
				p.report(o, "give the workload an entry in targets, with a vpaName", "%s is not read here, as it can name only one VPA", keys.Name).
					Position = o.AnnotationPosition(keys.Name)
			case o.Deploys != nil, key == "" || o.Annotations[key] == keys.ProfileNone || workloads[o] || o.IsLocalConfig():
			case o.Pods == nil:
				reportMisspeltKind(p, o, key)
			// commonAnnotations reaches the kinds of Kubernetes itself too.
			case !strings.HasSuffix(o.Group(), ".k8s.io"):
				p.report(o, fmt.Sprintf("add {group: %s, kind: %s} to kinds in the config", o.Group(), o.Kind),
					"it has %s, but is of no known workload kind", key).Position = o.AnnotationPosition(key)
			}
		}
	},
}

const moveToWorkload = "move it to the workload's own metadata.annotations"

func reportMisplaced(p *Pass, w *Workload) {
	if key := optInKey(p, w.Labels); key != "" {
		p.report(w.Object, moveToWorkload, "%s is a label here", key)
	} else if w.Annotations[keys.Profile] != "" {
		p.report(w.Object, "rename it", "it has %s, but the config reads %s", keys.Profile, p.ProfileAnnotation).
			Position = w.AnnotationPosition(keys.Profile)
	} else if key := withMisspeltPrefix(w.Annotations); key != "" {
		p.report(w.Object, fmt.Sprintf("did you mean %q?", p.ProfileAnnotation), "%.100q is not read", key).Position = w.AnnotationPosition(key)
	} else if w.Template != nil {
		if key := optInKey(p, w.Template.Annotations) + optInKey(p, w.Template.Labels); key != "" {
			p.report(w.Object, moveToWorkload, "the opt-in is only on the pod template")
		}
	}
}

func withMisspeltPrefix(annotations map[string]string) (found string) {
	for key := range annotations {
		if strings.HasPrefix(key, "vpagen") && strings.HasSuffix(key, "/profile") && annotations[key] != "" {
			found = max(found, key)
		}
	}
	return found
}

// reportUnreadOverrides passes over those that the workload has too, as it does under commonAnnotations.
func reportUnreadOverrides(p *Pass) {
	overrides := []string{keys.UpdateMode, keys.MinAllowed, keys.MaxAllowed, keys.ExcludeContainers, keys.Ignore, keys.Rightsize}
	type lack struct{ namespace, key string }
	lacked := map[lack]bool{}
	for _, w := range p.Rendered {
		for _, key := range overrides {
			if w.Annotations[key] != "" || w.Pods.WorkloadRef != nil {
				continue
			}
			lacked[lack{p.Graph.Namespace(w.Object), key}] = true
			if w.Template != nil && w.Template.Annotations[key] != "" {
				p.report(w.Object, moveToWorkload, "%s is only on the pod template", key)
			}
		}
	}
	for _, o := range p.Graph.Objects {
		if o.GroupKind() != kube.NamespaceKind || o.IsLocalConfig() {
			continue
		}
		for _, key := range overrides {
			if o.Annotations[key] != "" && lacked[lack{o.Name, key}] {
				p.report(o, "put it on each workload, or into a profile", "%s is not read on a Namespace", key).
					Position = o.AnnotationPosition(key)
			}
		}
	}
}

func optInKey(p *Pass, entries map[string]string) string {
	for _, key := range []string{p.ProfileAnnotation, keys.AutovpaProfile} {
		if entries[key] != "" {
			return key
		}
	}
	return ""
}

// reportMisspeltKind passes over kinds such as Service, which commonAnnotations reaches too.
func reportMisspeltKind(p *Pass, o *kube.Object, key string) {
	inWorkloadGroup := (o.Group() == "apps" || o.Group() == "batch") && o.Kind != "ControllerRevision"
	var names []string
	for _, kind := range kube.BuiltinKinds {
		names = append(names, kind.Kind)
	}
	fix := suggest.Fix(o.Kind, names)
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, o.Kind) }); i >= 0 {
		fix = fmt.Sprintf("did you mean %s of %s?", names[i], kube.BuiltinKinds[i].GroupVersion())
	} else if !inWorkloadGroup {
		return
	}
	p.report(o, fix, "it has %s, but %.100q has no such workload kind", key, o.APIVersion)
}
