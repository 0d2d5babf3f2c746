package plan

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
)

// KeepsRecentSamples says what is left of a VPA's history once the recommender has dropped it from memory.
// Checkpoints hold the rest, but the recommender reads them only when it starts.
const KeepsRecentSamples = "only the samples since the recommender last started"

// historyLosses says how an update costs a VPA its history, or how that has just happened.
func historyLosses(wanted, live *vpa.VPA, workload Workload) (warnings []string) {
	if live == nil {
		return nil
	}
	if from, to := live.Recommender(), wanted.Recommender(); from != to {
		warnings = append(warnings, fmt.Sprintf("it moves from the recommender %s to %s, so its history starts again; "+
			"a recommender reads checkpoints only as it starts, so stop %[2]s during the move to keep it", from, to))
	}
	owner := metav1.GetControllerOfNoCopy(live)
	switch {
	case live.ResolvedTarget() != wanted.ResolvedTarget():
		warnings = append(warnings, fmt.Sprintf("its target changes from %s to %s; "+
			"unless the two have one selector, its history starts again", live.Target(), wanted.Target()))
	case workload.Presence == Present && owner != nil && namesTarget(owner, wanted) && owner.UID != workload.UID:
		warnings = append(warnings, fmt.Sprintf("%s was recreated; "+
			"if the recommender saw the gap or a new selector, the VPA has kept %s",
			wanted.Target(), KeepsRecentSamples))
	}
	return warnings
}
