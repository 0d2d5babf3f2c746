package live

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vpagen/vpagen/internal/evidence"
)

func TestWhatSeveralClustersLackIsSaidOnce(t *testing.T) {
	lacking := func(cluster string, warnings ...string) *State {
		return &State{Cluster: cluster, Record: &evidence.Record{Warnings: warnings}}
	}
	got := Warnings([]*State{lacking("eu", "a", "b"), {Cluster: "dev"}, lacking("us", "a")})
	if diff := cmp.Diff([]string{"In eu, us, a", "In eu, b"}, got); diff != "" {
		t.Error(diff)
	}
}
