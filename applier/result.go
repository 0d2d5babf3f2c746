package applier

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/objects"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
)

// Action is what happened to an object, or would.
type Action string

// The actions.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Adopted    Action = "adopted"
	Recreated  Action = "recreated"
	Pruned     Action = "pruned"
	Orphaned   Action = "orphaned"
	Restarted  Action = "restarted"
	Unchanged  Action = "unchanged"
	Skipped    Action = "skipped"
	Failed     Action = "failed"
)

var actions = map[plan.Action]Action{
	plan.Unchanged: Unchanged,
	plan.Create:    Created,
	plan.Configure: Configured,
	plan.Adopt:     Adopted,
	plan.Recreate:  Recreated,
	plan.Prune:     Pruned,
	plan.Release:   Orphaned,
	plan.Skip:      Skipped,
	plan.Keep:      Skipped,
	plan.Forget:    Skipped,
	plan.Fail:      Failed,
}

// Change is the outcome for one object.
type Change struct {
	Action    Action `json:"action"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Detail says, for a person, what changed or why.
	Detail string `json:"detail,omitempty"`
	// Err is set when Action is Failed. Detail repeats its text.
	Err error `json:"-"`
	// Before and After are the object as YAML, from Diff only. They hold no Secret's values.
	Before string `json:"-"`
	After  string `json:"-"`
}

// Result is the outcome of a run, as far as it came.
type Result struct {
	Changes  []Change `json:"changes"`
	Warnings []string `json:"warnings"`
}

// ErrFailed is a run's error when it came to its end, but some of its changes failed.
var ErrFailed = errors.New("some changes failed")

// Count returns how many changes have an action.
func (r Result) Count(action Action) (n int) {
	for _, change := range r.Changes {
		if change.Action == action {
			n++
		}
	}
	return n
}

func (r *Result) add(change Change) {
	if change.Err != nil {
		change.Action, change.Detail = Failed, change.Err.Error()
	}
	r.Changes = append(r.Changes, change)
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// finalError returns a run's error: its own, or else ErrFailed if a change failed.
func (r *Result) finalError(err error) error {
	if err == nil && slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Action == Failed }) {
		return ErrFailed
	}
	return err
}

func (r *Result) addObjects(changes []objects.Change, withText bool) {
	for _, c := range changes {
		if errors.Is(c.Err, execute.ErrNotStarted) {
			continue
		}
		change := Change{
			Action:    actions[c.Action],
			Kind:      c.Object.GetKind(),
			Namespace: c.Object.GetNamespace(),
			Name:      c.Object.GetName(),
			Err:       c.Err,
		}
		if withText {
			change.Before, change.After = c.Before, c.After
		}
		r.add(change)
	}
}

func (r *Result) addSteps(outcome execute.Outcome, withText bool) {
	for _, step := range outcome.Steps {
		if step.Subject() == nil && step.Err == nil || errors.Is(step.Err, execute.ErrNotStarted) {
			continue
		}
		change := vpaChange(actions[step.Action], step.Key, step.Detail)
		change.Err = step.Err
		if withText && step.Action.Writes() {
			change.Before, change.After = asText(step.Live), asText(step.Result)
		}
		r.add(change)
		for _, warning := range step.Warnings {
			if step.Action != plan.Fail {
				r.warn("%s: %s", step.Key, warning)
			}
		}
	}
	if outcome.Plan == nil {
		return
	}
	for _, stray := range outcome.Plan.Strays {
		if stray.IsManaged() {
			r.warn("%s: it has this inventory's label but is not in its record, so it is never pruned; "+
				"delete it by hand if it is left over", stray.Key())
		}
	}
}

func vpaChange(action Action, key vpa.Key, detail string) Change {
	return Change{
		Action:    action,
		Kind:      vpa.GroupVersionKind.Kind,
		Namespace: key.Namespace,
		Name:      key.Name,
		Detail:    detail,
	}
}

func asText(v *vpa.VPA) string {
	if v == nil {
		return ""
	}
	meta := metav1.ObjectMeta{
		Namespace:       v.Namespace,
		Name:            v.Name,
		Labels:          v.Labels,
		Annotations:     v.Annotations,
		OwnerReferences: v.OwnerReferences,
	}
	text, err := yaml.Marshal(vpa.New(meta, v.Spec))
	if err != nil {
		return err.Error()
	}
	return string(text)
}
