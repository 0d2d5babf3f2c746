package rightsize

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// pair chooses among the sources that build a workload of one name, such as two overlays, for one of the clusters that run it.
// It returns those that get the cluster's evidence, or else the rivals that cannot be told apart.
func pair(claimants []*sources.Workload, cluster string, clusters []string) (winners, rivals []*sources.Workload) {
	named := slices.DeleteFunc(slices.Clone(claimants), func(w *sources.Workload) bool { return w.Load.Bystander })
	if len(claimants) == 1 {
		return claimants, nil
	}
	namesakes, paired, unpairedClusters := map[string]*sources.Workload{}, map[*sources.Workload]bool{}, 0
	for _, name := range clusters {
		// What the user did not name is paired only beyond doubt.
		if w := namesakeOf(name, claimants); w != nil && (!w.Load.Bystander || isNamesake(name, w)) {
			namesakes[name], paired[w] = w, true
		} else {
			unpairedClusters++
		}
	}
	unpaired := slices.DeleteFunc(slices.Clone(named), func(w *sources.Workload) bool { return paired[w] })
	switch namesake := namesakes[cluster]; {
	case namesake != nil && (!namesake.Load.Bystander || len(unpaired) == 0):
		return []*sources.Workload{namesake}, nil
	case namesake != nil && isBaseOf(unpaired[0], namesake):
		return append(unpaired, namesake), nil
	case len(unpaired) < len(named):
		// Where names mean something, a cluster that fits none is no evidence for the source that is left over.
		return slices.DeleteFunc(named, func(w *sources.Workload) bool { return !paired[w] }), nil
	case len(unpaired) > max(unpairedClusters, 1):
		return nil, unpaired
	case len(claimants) == 2 && len(named) == 1 && isBaseOf(named[0], claimants[1]):
		return claimants, nil
	}
	return unpaired, nil
}

// isBaseOf reports whether a workload is only a stage of another, as it is when a base is named and not its overlay.
func isBaseOf(base, overlay *sources.Workload) bool {
	if base.Origin == nil {
		return sources.Contains(base.Position.File, overlay.Position.File)
	}
	for step := range overlay.Chain() {
		if sources.Contains(step.Position.File, base.Root) && sources.Contains(base.Root, step.Position.File) {
			return true
		}
	}
	return false
}

// namesakeOf returns the one source whose root has most words of a cluster's name, as overlays/prod has of prod-eu, or nil.
func namesakeOf(cluster string, claimants []*sources.Workload) (best *sources.Workload) {
	roots, count := make([][]string, len(claimants)), map[string]int{}
	for i, w := range claimants {
		roots[i] = wordsAround(w)
		for _, word := range roots[i] {
			count[word]++
		}
	}
	bestScore, name := []int{0, 0}, wordsOf(cluster)
	for i, w := range claimants {
		own := slices.DeleteFunc(roots[i], func(word string) bool { return count[word] == len(claimants) })
		missed := len(without(own, name))
		score := []int{len(own) - missed, -missed}
		switch order := slices.Compare(score, bestScore); {
		case score[0] > 0 && order > 0:
			best, bestScore = w, score
		case order == 0:
			best = nil
		}
	}
	return best
}

// isNamesake reports whether a workload's root has every word of a cluster's name.
func isNamesake(cluster string, w *sources.Workload) bool {
	return len(without(wordsOf(cluster), wordsAround(w))) == 0
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return isAlike(word, other) })
	})
}

// wordsAround returns those of a workload's root, of the cluster that it is deployed to, and of its deployers' names.
func wordsAround(w *sources.Workload) []string {
	names := []string{strings.TrimSuffix(w.Root, filepath.Ext(w.Root)), source.ClusterOf(w.Object)}
	for _, deployer := range w.Deployers() {
		names = append(names, deployer.Name)
	}
	return wordsOf(strings.Join(names, " "))
}

func wordsOf(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(words)
	return slices.Compact(words)
}

// isAlike takes prod for production, but not prod1 for prod12.
func isAlike(one, other string) bool {
	const shortest = 3
	if len(one) > len(other) {
		one, other = other, one
	}
	return one == other || len(one) >= shortest && strings.HasPrefix(other, one) && !strings.ContainsFunc(other, unicode.IsDigit)
}
