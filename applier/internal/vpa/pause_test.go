package vpa

import (
	"bytes"
	"testing"
)

func TestABoostComesBackUnlessTheSpecHasMovedOn(t *testing.T) {
	for edit, boosted := range map[string]bool{`"minReplicas":2,"updateMode"`: true, `"mode"`: false} {
		v := &VPA{
			Mode: "Initial",
			Spec: []byte(`{"startupBoost":{"cpu":{"factor":2}},"updatePolicy":{"updateMode":"Initial"}}`),
		}
		v.Annotations = map[string]string{}
		v.Pause()
		v.Spec = bytes.Replace(v.Spec, []byte(`"updateMode"`), []byte(edit), 1)
		v.Spec = v.Resumed()
		if v.HasBoost() != boosted {
			t.Errorf("with %s it is resumed as %s", edit, v.Spec)
		}
	}
}
