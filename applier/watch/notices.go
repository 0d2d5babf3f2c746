package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// A notice is a standing problem. It is told when it begins, and not again while it lasts.
type notice struct {
	about           kube.Key
	reason, message string
	// skipped, if not empty, is the reason under which it counts as a skip.
	skipped string
	asEvent bool
}

// A topic is what a set of notices was found in: a namespace's render, or one VPA's step.
type topic struct {
	kind string
	key  vpa.Key
}

type notices map[topic]map[notice]bool

// tell replaces a topic's notices, and tells the new ones.
func (w *watcher) tell(ctx context.Context, t topic, found ...notice) {
	told := w.notices[t]
	if delete(w.notices, t); len(found) > 0 {
		w.notices[t] = map[notice]bool{}
	}
	for _, n := range found {
		if w.notices[t][n] = true; told[n] {
			continue
		}
		w.Logger.Warn(n.message, "reason", n.reason, "namespace", n.about.Namespace, "workload", n.about.String())
		if n.skipped != "" {
			skippedTotal.WithLabelValues(n.skipped).Inc()
		}
		if n.asEvent {
			w.sendEvent(ctx, n.about, execute.Event{Reason: n.reason, Message: n.message, Warning: true})
		}
	}
}

// sendEvent puts an event on a workload or its Namespace or, if that is gone, on what the event names.
func (w *watcher) sendEvent(ctx context.Context, about kube.Key, event execute.Event) {
	d := w.digestOf(about)
	if about.GroupKind == kube.NamespaceKind {
		d = w.namespaceObject(about.Name)
	}
	if d != nil {
		event.About = corev1.ObjectReference{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: about.Namespace, Name: d.Name, UID: d.UID}
	}
	if event.About.Name != "" {
		w.send(ctx, event)
	}
}

func (w *watcher) send(ctx context.Context, event execute.Event) {
	if err := event.Send(ctx, w.client); err != nil && ctx.Err() == nil {
		errorsTotal.WithLabelValues("event").Inc()
		w.Logger.Warn("cannot write an event", "error", err.Error())
	}
}

// announce logs, counts and tells of a change. recorded is nil for a VPA that is new to the record.
func (w *watcher) announce(ctx context.Context, step plan.Step, recorded *vpa.VPA) {
	verb, counter, reason := "Updated", updatedTotal, "render"
	switch {
	case step.Action == plan.Prune && step.Successor != nil:
		verb, counter, reason = "Deleted", deletedTotal, "renamed"
	case step.Action == plan.Prune && w.optedOut(step.Live):
		verb, counter, reason = "Deleted", deletedTotal, "opted-out"
	case step.Action == plan.Prune:
		verb, counter, reason = "Deleted", deletedTotal, "workload-deleted"
	case step.Action == plan.Adopt:
		verb, counter, reason = "Adopted", createdTotal, "adopted"
	case recorded == nil && step.Action == plan.Create:
		verb, counter, reason = "Created", createdTotal, "opted-in"
	case step.Action == plan.Create:
		verb, counter, reason = "Restored", restoredTotal, "deleted"
	case step.Action == plan.Recreate:
		reason = "recreated"
	case recorded != nil && recorded.RendersSame(step.Wanted):
		verb, counter, reason = "Restored", restoredTotal, "edited"
	}
	counter.WithLabelValues(reason).Inc()
	subject := step.Subject()
	w.Logger.Info(strings.ToLower(verb)+" a VPA", "vpa", step.Key.String(), "reason", reason, "detail", step.Detail)
	message := strings.TrimSuffix(fmt.Sprintf("%s VPA %s, of profile %s: %s", verb, step.Key.Name, subject.Labels[keys.Profile], step.Detail), ": ")
	message = strings.Join(append([]string{message}, step.Warnings...), "; ")
	w.sendEvent(ctx, subject.Target(), execute.Event{About: execute.Reference(subject), Reason: "VPA" + verb, Message: message})
}

// review notes the steps that did not go through, and forgets earlier trouble with those that did.
func (w *watcher) review(ctx context.Context, outcome execute.Outcome, s scope) {
	if ctx.Err() != nil {
		return
	}
	w.fights.record(outcome.Steps, w.state.Record, s)
	troubled := map[vpa.Key]bool{}
	for _, step := range outcome.Steps {
		w.learn(step)
		if step.Undone {
			step.Action, step.Err = plan.Fail, errors.New(step.Warnings[0])
		}
		_, planned := errors.AsType[plan.Objection](step.Err)
		if step.Action == plan.Fail && !planned {
			w.setbacks.record(step)
		}
		if n, found := noticeOf(step); found {
			troubled[step.Key] = true
			w.tell(ctx, topic{"step", step.Key}, n)
		}
		if errors.Is(step.Err, errOutdated) {
			troubled[step.Key] = true
		} else if step.Action == plan.Fail && !planned {
			errorsTotal.WithLabelValues("write").Inc()
		}
	}
	maps.DeleteFunc(w.setbacks, func(key vpa.Key, earlier setback) bool {
		return s.covers(key) && (!troubled[key] || earlier.until.Before(s.began))
	})
	maps.DeleteFunc(w.notices, func(t topic, _ map[notice]bool) bool { return t.kind == "step" && s.covers(t.key) && !troubled[t.key] })
}

// learn keeps the defaults that a write has shown and the record lacks.
func (w *watcher) learn(step plan.Step) {
	if step.Wanted == nil || maps.Equal(step.Defaults, w.state.Record[step.Key].Defaults) {
		delete(w.learned, step.Key)
	} else {
		w.learned[step.Key] = step.Defaults
	}
}

func noticeOf(step plan.Step) (_ notice, found bool) {
	if step.Subject() == nil {
		return notice{}, false
	}
	n := notice{about: step.Subject().Target(), reason: "VPASkipped", message: "VPA " + step.Key.Name + ": " + step.Detail}
	switch _, isContested := errors.AsType[contested](step.Err); {
	case step.Detail == heldReason:
		return n, false // one message speaks for all of them
	case isContested:
		n.reason, n.message, n.skipped, n.asEvent = "VPAContested", "VPA "+step.Key.Name+": "+step.Err.Error(), "contested", true
	case step.Action == plan.Fail && !errors.Is(step.Err, errOutdated):
		n.reason, n.message, n.skipped, n.asEvent = "VPAFailed", "VPA "+step.Key.Name+": "+step.Err.Error(), "failed", true
	case step.Action == plan.Skip && step.Detail != "":
		n.skipped = "workload-absent"
	case step.Action == plan.Keep, step.Action == plan.Forget:
		n.skipped = "not-prunable"
	case step.Action == plan.Unchanged && step.Live.IsPaused():
		n.reason, n.skipped = "VPAPaused", "paused"
	default:
		return n, false
	}
	return n, true
}

// compareAnnotations warns of a workload whose opt-in was changed in the cluster, where only a build can act on it.
func (w *watcher) compareAnnotations(ctx context.Context, namespace string) {
	var found []notice
	for _, v := range w.recorded[namespace] {
		d := w.digestOf(v.Target())
		if d == nil || d.Facts == nil {
			continue
		}
		applied, byAnnotation := v.Labels[keys.Profile], v.Annotations[keys.OptIn] == keys.OptInAnnotation
		// A Rollout may have its opt-in from the Deployment that it refers to.
		mayLack := !byAnnotation || v.Target().GroupKind == kube.RolloutKind
		if _, asked := d.Facts.OptIn(v.OptInKey()); asked != applied && asked != keys.ProfileDefault && (asked != "" || !mayLack) {
			found = append(found, notice{about: v.Target(), reason: "ProfileDiffers", asEvent: true, message: fmt.Sprintf(
				"%s is %q here, but VPA %s was applied with profile %s; change it in the source, and apply again", v.OptInKey(), asked, v.Name, applied)})
		}
	}
	w.tell(ctx, topic{"annotations", vpa.Key{Namespace: namespace}}, found...)
}

// logOnce returns a listener that logs each text of the API server's warnings once, for as many as it can remember.
func logOnce(logger *slog.Logger) func(cluster.Warning) {
	const remembered = 1000
	logged := lru.New(remembered)
	return func(warning cluster.Warning) {
		if _, found := logged.Get(warning.Text); !found {
			logged.Add(warning.Text, true)
			logger.Warn("the API server warns: "+warning.Text,
				"resource", warning.About.Resource.Resource, "namespace", warning.About.Namespace, "name", warning.About.Name)
		}
	}
}
