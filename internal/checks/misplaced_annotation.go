package checks

import (
	"cmp"
	"fmt"
	"maps"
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
	When: "One of vpagen's annotations stands where it is not read, such as among labels, on a pod template, or on " +
		"a kind that is not under `kinds`. Or it is an override on a Namespace, or has a misspelt prefix.",
	Why: "The workload gets no VPA, or not the one that was meant.",
	Fix: "Put it under the workload's own `metadata.annotations`. Add a custom kind to `kinds`.",
	run: func(p *pass) {
		workloads := make(map[*kube.Object]bool, len(p.Workloads))
		for _, w := range p.Workloads {
			workloads[w.Object] = true
			if w.Eligible && !w.ChosenByAnnotation {
				reportMisnamedOptIn(p, w)
			}
			if w.Eligible {
				reportStrays(p, w)
			}
		}
		reportNamespaceOverrides(p)
		for _, o := range p.Graph.Objects {
			if o.GroupKind() == kube.NamespaceKind || o.Deploys != nil {
				reportLabels(p, o)
			}
			if !workloads[o] {
				reportNonWorkload(p, o)
			}
		}
	},
}

const moveToWorkload = "move it to the workload's own metadata.annotations"

// reportMisnamedOptIn looks for an opt-in under a key that is not read, on a workload that has none of its own.
func reportMisnamedOptIn(p *pass, w *Workload) {
	if w.Annotations[keys.Profile] != "" {
		p.report(w.Object, "rename it", "it has %s, but the config reads %s", keys.Profile, p.ProfileAnnotation).
			at(w.AnnotationPosition(keys.Profile))
	} else if key := withMisspeltPrefix(w.Annotations); key != "" {
		p.report(w.Object, fmt.Sprintf("did you mean %q?", p.ProfileAnnotation), "%.100q is not read", key).
			at(w.AnnotationPosition(key))
	}
}

// reportStrays reports each annotation once. It passes over a copy of the workload's own, as commonAnnotations makes,
// and of the Deployment's whose template it borrows.
func reportStrays(p *pass, w *Workload) {
	strays := slices.Clip(w.Pods.Strays)
	// A config's own key need not look like one of ours.
	if key := p.ProfileAnnotation; key != keys.Profile {
		strays = append(strays, kube.Stray{Path: "metadata.labels", Key: key, Value: w.Labels[key]})
		if t := w.Template; t != nil {
			strays = append(strays, kube.Stray{Path: t.Path + ".metadata", Key: key,
				Value: cmp.Or(t.Annotations[key], t.Labels[key])})
		}
	}
	var reported []string
	for _, stray := range strays {
		isCopy := func(w *kube.Workload) bool { return w != nil && w.Annotations[stray.Key] == stray.Value }
		if stray.Value == "" || !p.isRead(stray.Key) || isCopy(w.Workload) || isCopy(w.TemplateSource) ||
			slices.Contains(reported, stray.Key) {
			continue
		}
		at := w.Position
		reported = append(reported, stray.Key)
		if w.Origin == nil && stray.Line > 0 {
			at.Line = stray.Line
		}
		p.report(w.Object, moveToWorkload, "%s is under %s, where it is not read",
			p.describe(stray.Key, stray.Value), cmp.Or(stray.Path, "no key")).at(at)
	}
}

func (p *pass) isOptIn(key string) bool {
	return key == p.ProfileAnnotation || key == keys.AutovpaProfile
}

func (p *pass) isRead(key string) bool { return p.isOptIn(key) || slices.Contains(overrideKeys, key) }

func (p *pass) describe(key, value string) string {
	switch {
	case !p.isOptIn(key):
		return key
	case value == keys.ProfileNone:
		return "the opt-out " + key
	}
	return "the opt-in " + key
}

// reportLabels reports a Namespace or a deployer that has one of our annotations only as a label.
func reportLabels(p *pass, o *kube.Object) {
	for _, key := range slices.Sorted(maps.Keys(o.Labels)) {
		isAnnotation := o.Annotations[key] != "" || p.isOptIn(key) && optInKey(p, o.Annotations) != ""
		if p.isRead(key) && o.Labels[key] != "" && !isAnnotation {
			p.report(o, "move it to metadata.annotations", "%s is a label here", p.describe(key, o.Labels[key]))
		}
	}
}

// reportNonWorkload reports an annotation that is read only on workloads, on an object that is none.
func reportNonWorkload(p *pass, o *kube.Object) {
	if o.Deploys != nil {
		if o.Annotations[keys.Name] != "" {
			p.report(o, "give the workload an entry in targets, with a vpaName",
				"%s is not read here, as it can name only one VPA", keys.Name).at(o.AnnotationPosition(keys.Name))
		}
		return
	}
	key := optInKey(p, o.Annotations)
	if key == "" || o.Annotations[key] == keys.ProfileNone || o.IsLocalConfig() {
		return
	}
	switch {
	case o.Pods == nil:
		reportMisspeltKind(p, o, key)
	case !strings.HasSuffix(o.Group(), ".k8s.io"): // commonAnnotations reaches the kinds of Kubernetes itself too
		p.report(o, fmt.Sprintf("add {group: %s, kind: %s} to kinds in the config", o.Group(), o.Kind),
			"it has %s, but is of no known workload kind", key).at(o.AnnotationPosition(key))
	}
}

// withMisspeltPrefix returns a key such as vpagen.io/profile, or "". Of several it always picks the same.
func withMisspeltPrefix(annotations map[string]string) (found string) {
	for key := range annotations {
		if strings.HasPrefix(key, "vpagen") && strings.HasSuffix(key, "/profile") && annotations[key] != "" {
			found = max(found, key)
		}
	}
	return found
}

// overrideKeys are the annotations of a workload, beside its opt-in.
var overrideKeys = []string{
	keys.UpdateMode, keys.MinAllowed, keys.MaxAllowed, keys.ExcludeContainers, keys.Ignore, keys.Rightsize,
	keys.Name, keys.Prune, keys.Recreate,
}

// lacksOverride is false if the workload has the annotation too, as it does under commonAnnotations,
// or may take it from the Deployment whose template it borrows.
func lacksOverride(w *Workload, key string) bool {
	return w.Annotations[key] == "" && w.Pods.WorkloadRef == nil
}

func reportNamespaceOverrides(p *pass) {
	var namespaces []*kube.Object
	for _, o := range p.Graph.Objects {
		isSet := func(key string) bool { return o.Annotations[key] != "" }
		if o.GroupKind() == kube.NamespaceKind && !o.IsLocalConfig() && slices.ContainsFunc(overrideKeys, isSet) {
			namespaces = append(namespaces, o)
		}
	}
	if len(namespaces) == 0 {
		return
	}
	type namespacedKey struct{ namespace, key string }
	missing := map[namespacedKey]bool{}
	for _, w := range p.Rendered {
		for _, key := range overrideKeys {
			if lacksOverride(w, key) {
				missing[namespacedKey{p.Graph.Namespace(w.Object), key}] = true
			}
		}
	}
	for _, o := range namespaces {
		for _, key := range overrideKeys {
			if o.Annotations[key] != "" && missing[namespacedKey{o.Name, key}] {
				p.report(o, "put it on each workload, or into a profile", "%s is not read on a Namespace", key).
					at(o.AnnotationPosition(key))
			}
		}
	}
}

func optInKey(p *pass, entries map[string]string) string {
	for _, key := range []string{p.ProfileAnnotation, keys.AutovpaProfile} {
		if entries[key] != "" {
			return key
		}
	}
	return ""
}

// reportMisspeltKind reports an opt-in on what looks like a misspelt workload kind.
// It skips kinds such as Service, which commonAnnotations reaches too.
func reportMisspeltKind(p *pass, o *kube.Object, key string) {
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
