package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/mirror"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A rendering is what the workloads of one namespace want.
type rendering struct {
	vpas []*vpa.VPA
	// inputs has the workloads and scalers as the render saw them.
	inputs map[kube.Key]*mirror.Digest
	// failed has the workloads with an error. They keep what the record has for them.
	failed map[kube.Key]bool
}

// markAll adds every namespace that has, or may get, a VPA.
func (w *watcher) markAll(set map[string]bool) {
	w.markRecorded(set)
	for _, c := range w.kinds {
		for _, namespace := range c.Namespaces() {
			set[namespace] = true
		}
	}
}

func (w *watcher) wantedIn(namespace string) []*vpa.VPA {
	r := w.rendered[namespace]
	switch {
	case !w.Live:
		return w.recorded[namespace]
	case len(r.failed) == 0:
		return r.vpas
	}
	wanted := slices.DeleteFunc(slices.Clone(r.vpas), r.hasFailed)
	for _, recorded := range w.recorded[namespace] {
		if r.hasFailed(recorded) {
			wanted = append(wanted, recorded)
		}
	}
	return wanted
}

func (r rendering) hasFailed(v *vpa.VPA) bool { return r.failed[v.Target()] }

// failDisplaced fails each workload that asks for a name which a failed one keeps.
func (r rendering) failDisplaced(recorded []*vpa.VPA) {
	for before := 0; len(r.failed) > before; {
		before = len(r.failed)
		kept := map[string]bool{}
		for _, v := range recorded {
			kept[v.Name] = r.hasFailed(v)
		}
		for _, v := range r.vpas {
			if kept[v.Name] {
				r.failed[v.Target()] = true
			}
		}
	}
}

// spare keeps a VPA while it is not known what its workload wants.
func (w *watcher) spare(recorded *vpa.VPA) (plan.Action, string) {
	switch kind := recorded.Target().GroupKind; {
	case w.rendered[recorded.Namespace].hasFailed(recorded):
		return plan.Keep, "kept until its workload renders again"
	case w.kinds[kind] == nil && w.neededKinds()[kind]:
		return plan.Keep, "kept while the cluster does not serve " + kind.String()
	}
	return plan.Prune, ""
}

func (w *watcher) render(ctx context.Context, namespace string) {
	config := *w.activeConfig
	isElsewhere := func(t profiles.Target) bool { return cmp.Or(t.Namespace, w.Namespace) != namespace }
	config.Targets = slices.DeleteFunc(slices.Clone(config.Targets), isElsewhere)
	config.Checks.Levels = w.checkLevels()
	r := rendering{inputs: w.inputsIn(namespace), failed: map[kube.Key]bool{}}
	objects := w.renderInput(namespace, r.inputs)
	objects = append(objects, w.client.OwnerDefinitions(ctx, objects)...)
	result := fn.Render(objects, &config, fn.Options{Namespace: namespace})
	for _, d := range result.Decisions {
		if d.Failed {
			r.failed[kube.KeyOf(namespace, d.Workload)] = true
		} else if d.VPA != nil {
			r.vpas = append(r.vpas, w.toApply(namespace, d))
		}
	}
	r.failDisplaced(w.recorded[namespace])
	w.rendered[namespace] = r
	// Namespaces come and go, so nothing is kept of an empty one.
	if len(r.inputs)+len(result.Decisions) == 0 {
		delete(w.rendered, namespace)
	}
	var found []notice
	for _, f := range result.Findings {
		n := notice{about: kube.KeyOf(namespace, f.Object), reason: "Finding", message: f.Text()}
		// A warning can come of mere scaling, which must cause no write, so only errors become events.
		if f.Severity == fn.SeverityError {
			n.reason = "RenderFailed"
			n.skipped = "render-error"
			n.asEvent = true
		}
		found = append(found, n)
	}
	w.setNotices(ctx, topic{"render", vpa.Key{Namespace: namespace}}, found...)
}

func (w *watcher) toApply(namespace string, d fn.Decision) *vpa.VPA {
	// This is the server's own form of the JSON, so that comparing with a live spec is mostly a matter of bytes.
	tree, _ := yaml.From(d.VPA.Spec)        // cannot fail on a VPA
	spec, _ := yaml.JSON(tree, yaml.Modern) // nor on what came from JSON
	meta := metav1.ObjectMeta{
		Namespace:   namespace,
		Name:        d.VPA.Name,
		Labels:      d.VPA.Labels,
		Annotations: d.VPA.Annotations,
	}
	v := vpa.New(meta, slices.Clone(spec))
	if recorded := w.state.Record[v.Key()].VPA; recorded != nil && recorded.RendersSame(v) {
		return recorded // one copy in memory, not two
	}
	return v
}

// isInput is false for what a render does not see: an object that is absent, terminating or controlled by a workload.
func isInput(d *mirror.Digest) bool { return d != nil && d.Facts != nil && d.DeletionTimestamp == nil }

func (w *watcher) inputsIn(namespace string) map[kube.Key]*mirror.Digest {
	inputs := map[kube.Key]*mirror.Digest{}
	for kind, c := range w.kinds {
		for _, d := range c.In(namespace) {
			if isInput(d) {
				inputs[kube.Key{GroupKind: kind, Namespace: namespace, Name: d.Name}] = d
			}
		}
	}
	return inputs
}

func (w *watcher) renderInput(namespace string, inputs map[kube.Key]*mirror.Digest) (objects []*kube.Object) {
	// Of two workloads that want one name, the later gets the error.
	digests := slices.SortedFunc(maps.Values(inputs), func(a, b *mirror.Digest) int {
		if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	for _, d := range digests {
		objects = append(objects, d.Facts)
	}
	if d := w.namespaceObject(namespace); d != nil {
		objects = append(objects, d.Facts)
	}
	for _, v := range w.vpas.In(namespace) {
		if w.isHandWritten(v) {
			spec, _ := yaml.ParseJSON(v.Spec, fn.Position{}) // the server sent it
			objects = append(objects, &kube.Object{
				Ref: fn.Ref{APIVersion: v.APIVersion, Kind: v.Kind, Namespace: namespace, Name: v.Name},
				VPA: kube.ReadVPA(spec, false), Annotations: v.Annotations,
			})
		}
	}
	return objects
}

// isHandWritten is false for a VPA of ours that lost its labels, since that is to be repaired.
func (w *watcher) isHandWritten(v *vpa.VPA) bool {
	isRecorded := w.state.Record[v.Key()].VPA != nil && v.Managers.IncludeUs
	leftByAutovpa := v.Labels[keys.AutovpaPrefix+"managed"] == "true" || len(v.Managers.AutovpaLabels) > 0
	return !v.IsManaged() && !isRecorded && v.DeletionTimestamp == nil && (!w.Adopt || !leftByAutovpa)
}

// optedOut reports whether an unwanted VPA's workload opted out, rather than being deleted.
// A kind that has left the config has no cache, and counts as opted out.
func (w *watcher) optedOut(v *vpa.VPA) bool {
	return w.kinds[v.Target().GroupKind] == nil || w.workload(v).Presence == plan.Present
}

func (w *watcher) whyUnwanted(recorded *vpa.VPA) string {
	if w.optedOut(recorded) {
		return recorded.Target().String() + " opted out"
	}
	return recorded.Target().String() + " was deleted"
}
