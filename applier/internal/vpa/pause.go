package vpa

import (
	"bytes"
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// WantsPause reports whether someone has asked for the VPA to be held at Off.
func (v *VPA) WantsPause() bool { return keys.WantsPause(v.Annotations) }

// IsPaused is false once another tool has undone the pause, and left its annotation behind.
func (v *VPA) IsPaused() bool { return v.WantsPause() && v.Mode == ModeOff }

// HasBoost reports whether the VPA has a startupBoost, which acts in mode Off too.
func (v *VPA) HasBoost() bool { return bytes.Contains(v.Spec, []byte(`"startupBoost":`)) }

// Pause makes the spec one that changes no pod, and notes in the annotations how to undo that.
// It changes the annotations in place, so they must not be shared.
func (v *VPA) Pause() {
	v.Annotations[keys.Paused] = "true"
	v.Annotations[keys.ResumeMode] = cmp.Or(v.Mode, ModeRecreate)
	delete(v.Annotations, keys.ResumeSpec)
	if v.HasBoost() {
		v.Annotations[keys.ResumeSpec] = string(v.Spec)
	}
	v.Spec, v.Mode = pausedSpec(v.Spec), ModeOff
}

func pausedSpec(spec json.RawMessage) json.RawMessage {
	root, err := yaml.ParseJSON(SpecWithMode(spec, ModeOff), finding.Position{})
	if err != nil {
		return spec // a malformed spec is for the API server to refuse
	}
	yaml.Delete(root, "startupBoost")
	for _, entry := range yaml.Elements(root, "resourcePolicy", "containerPolicies") {
		yaml.Delete(entry, "startupBoost")
	}
	text, _ := yaml.JSON(root, yaml.Modern) // it came from JSON
	return text
}

// Resumed returns the spec as it was before the pause. A boost comes back only if the rest of the spec is still
// as the pause left it. Added fields do not count, since they may be the cluster's defaults.
func (v *VPA) Resumed() json.RawMessage {
	saved := json.RawMessage(v.Annotations[keys.ResumeSpec])
	if json.Valid(saved) {
		paused := pausedSpec(saved)
		if added := DefaultsIn(paused, v.Spec); len(added.Drift(v.Spec, paused)) == 0 {
			return saved
		}
	}
	if mode := v.Annotations[keys.ResumeMode]; mode != "" {
		return SpecWithMode(v.Spec, mode)
	}
	return v.Spec
}

// IsLastAppliedOff reports whether a client-side apply has asked for Off. On a paused VPA
// that changes no field, so managedFields does not show it.
func (v *VPA) IsLastAppliedOff() bool {
	lastApplied := []byte(v.Annotations[corev1.LastAppliedConfigAnnotation])
	root, _ := yaml.ParseJSON(lastApplied, finding.Position{}) // most VPAs have none
	return yaml.Text(root, "spec", "updatePolicy", "updateMode") == ModeOff
}

// ForgetPause removes what a pause added to the annotations. It does so in place, so they must not be shared.
func (v *VPA) ForgetPause() {
	if v.Annotations[keys.PausedFlux] != "" {
		delete(v.Annotations, keys.FluxReconcile)
	}
	for _, key := range []string{keys.Paused, keys.ResumeMode, keys.ResumeSpec, keys.PausedFlux} {
		delete(v.Annotations, key)
	}
}
