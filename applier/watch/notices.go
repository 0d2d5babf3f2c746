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

// A notice is a standing problem. It is reported when it begins, and not again while it lasts.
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

// setNotices replaces a topic's notices, and reports the new ones.
func (w *watcher) setNotices(ctx context.Context, t topic, found ...notice) {
	reported := w.notices[t]
	delete(w.notices, t)
	if len(found) > 0 {
		w.notices[t] = map[notice]bool{}
	}
	for _, n := range found {
		w.notices[t][n] = true
		if reported[n] {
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
		event.About = corev1.ObjectReference{
			APIVersion: d.APIVersion,
			Kind:       d.Kind,
			Namespace:  about.Namespace,
			Name:       d.Name,
			UID:        d.UID,
		}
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

// announce logs and counts a change, and sends its event. recorded is nil for a VPA that is new to the record.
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
	message := fmt.Sprintf("%s VPA %s, of profile %s: %s",
		verb, step.Key.Name, subject.Labels[keys.Profile], step.Detail)
	message = strings.TrimSuffix(message, ": ")
	w.sendEvent(ctx, subject.Target(), execute.Event{
		About:   execute.Reference(subject),
		Reason:  "VPA" + verb,
		Message: strings.Join(append([]string{message}, step.Warnings...), "; "),
	})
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
		_, blocked := errors.AsType[plan.BlockedError](step.Err)
		writeFailed := step.Action == plan.Fail && !blocked
		if writeFailed {
			w.failedWrites.record(step)
		}
		// A held mass prune has one message for all its VPAs.
		if n, found := noticeOf(step); found && !w.massPrune.held[step.Key] {
			troubled[step.Key] = true
			w.setNotices(ctx, topic{"step", step.Key}, n)
		}
		if errors.Is(step.Err, errOutdated) {
			troubled[step.Key] = true
		} else if writeFailed {
			errorsTotal.WithLabelValues("write").Inc()
		}
	}
	maps.DeleteFunc(w.failedWrites, func(key vpa.Key, earlier failedWrite) bool {
		return s.covers(key) && (!troubled[key] || earlier.until.Before(s.began))
	})
	maps.DeleteFunc(w.notices, func(t topic, _ map[notice]bool) bool {
		return t.kind == "step" && s.covers(t.key) && !troubled[t.key]
	})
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
	prefix := "VPA " + step.Key.Name + ": "
	n := notice{about: step.Subject().Target(), reason: "VPASkipped", message: prefix + step.Detail}
	switch _, isContested := errors.AsType[contestedError](step.Err); {
	case isContested:
		n.reason, n.skipped = "VPAContested", "contested"
		n.message = prefix + step.Err.Error()
		n.asEvent = true
	case step.Action == plan.Fail && !errors.Is(step.Err, errOutdated):
		n.reason, n.skipped = "VPAFailed", "failed"
		n.message = prefix + step.Err.Error()
		n.asEvent = true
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
		applied := v.Labels[keys.Profile]
		byAnnotation := v.Annotations[keys.OptIn] == keys.OptInAnnotation
		// A Rollout may have its opt-in from the Deployment that it refers to.
		mayLack := !byAnnotation || v.Target().GroupKind == kube.RolloutKind
		_, asked := d.Facts.OptIn(v.OptInKey())
		if asked == applied || asked == keys.ProfileDefault || asked == "" && mayLack {
			continue
		}
		message := fmt.Sprintf("%s is %q here, but VPA %s was applied with profile %s; "+
			"change it in the source, and apply again", v.OptInKey(), asked, v.Name, applied)
		found = append(found, notice{about: v.Target(), reason: "ProfileDiffers", message: message, asEvent: true})
	}
	w.setNotices(ctx, topic{"annotations", vpa.Key{Namespace: namespace}}, found...)
}

// logOnce returns a listener that logs each text of the API server's warnings once, for as many as it can remember.
func logOnce(logger *slog.Logger) func(cluster.Warning) {
	const remembered = 1000
	logged := lru.New(remembered)
	return func(warning cluster.Warning) {
		if _, found := logged.Get(warning.Text); !found {
			logged.Add(warning.Text, true)
			logger.Warn("the API server warns: "+warning.Text,
				"resource", warning.About.Resource.Resource,
				"namespace", warning.About.Namespace,
				"name", warning.About.Name)
		}
	}
}
