package policy

import (
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/suggest"
)

// Modes lists the update modes.
var Modes = []string{"Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace"}

// ModeSynonyms has their further spellings, in lower case.
var ModeSynonyms = map[string]string{
	"false": "Off", "no": "Off",
	"true": "Recreate", "on": "Recreate", "yes": "Recreate", "auto": "Recreate",
}

// ParseMode reads an update mode in any of its spellings.
func ParseMode(text string) (vpav1.UpdateMode, error) {
	mode, err := suggest.Choose(strings.TrimSpace(text), Modes, ModeSynonyms)
	return vpav1.UpdateMode(mode), err
}

// modeAuto is the deprecated name of Recreate.
const modeAuto = "Auto"

// ModeOf returns the mode in which VPA runs a spec.
func ModeOf(spec *vpav1.VerticalPodAutoscalerSpec) vpav1.UpdateMode {
	if spec.UpdatePolicy == nil || spec.UpdatePolicy.UpdateMode == nil || *spec.UpdatePolicy.UpdateMode == modeAuto {
		return vpav1.UpdateModeRecreate
	}
	return *spec.UpdatePolicy.UpdateMode
}
