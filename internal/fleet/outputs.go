package fleet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
)

// outputFolders are tried in order. A Git generator passes over a hidden folder.
var outputFolders = []string{"vpas", ".vpas"}

const (
	probePrefix = "vpagen-probe-"
	probe       = "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + probePrefix + "%d}}\n"
)

// placeOutputs gives each cluster an output that no other deploys. It asks the builds: each output is drafted with
// an object of its own, which must turn up nowhere else.
func (f *Fleet) placeOutputs(ctx context.Context, top string, clusters []kube.Cluster) ([]Found, error) {
	trial := *f
	trial.Clusters, trial.Chosen = clusters, clusters
	for _, folder := range append(slices.Clone(outputFolders), "") {
		drafts, outputs := source.Drafts{}, make([]string, len(clusters))
		for i, c := range clusters {
			if folder != "" {
				outputs[i] = filepath.Join(top, folder, c.Name, "vpas.yaml")
				drafts[source.Canonical(outputs[i])] = fmt.Appendf(nil, probe, i)
			}
		}
		if slices.ContainsFunc(outputs, isTaken) {
			continue
		}
		loads, loadOf := trial.plan()
		if err := trial.run(ctx, loads, drafts); err != nil {
			return nil, err
		}
		found := make([]Found, len(clusters))
		for i, c := range clusters {
			found[i].Build = loadOf[c.Name].buildFor(c)
			if folder != "" {
				found[i].Cluster.Output = relative(outputs[i])
			}
		}
		if findProbes(found, loads, loadOf) {
			return found, nil
		}
	}
	return nil, nil
}

// isTaken reports whether a file is there that has more than managed VPAs.
func isTaken(path string) bool {
	return path != "" && (&source.Input{}).CheckReplace(path, nil, true) != nil
}

// findProbes notes the clusters that deploy their own output, and reports whether none deploys another's.
func findProbes(found []Found, loads []*load, loadOf map[string]*load) bool {
	for _, l := range loads {
		for _, o := range l.input.Objects() {
			_, number, _ := strings.Cut(o.Name, probePrefix)
			var i int
			if _, err := fmt.Sscan(strings.Split(number, "-")[0], &i); err != nil || i >= len(found) {
				continue
			}
			c := found[i].Cluster
			isOwn := o.ClusterName() == c.Name || loadOf[c.Name] == l && o.ClusterName() == l.partOf(c)
			found[i].DeploysOutput = true
			if !isOwn {
				return false
			}
		}
	}
	return true
}
