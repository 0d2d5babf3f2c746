package rightsize

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// pair chooses which of the sources that build a workload of one name, such as two overlays, runs in a cluster.
// clusters lists all that run the workload. It returns the sources that get the cluster's evidence, or else those
// that cannot be told apart.
func pair(candidates []*sources.Workload, cluster string, clusters []string) (chosen, ambiguous []*sources.Workload) {
	if len(candidates) == 1 {
		return candidates, nil
	}
	byCluster := map[string]*sources.Workload{}
	paired := map[*sources.Workload]bool{}
	unpairedClusters := 0
	for _, name := range clusters {
		// A source that the user did not name is paired only if it has every word of the cluster's name.
		if w := bestNameMatch(candidates, name); w != nil && (!w.Load.Indirect || isNamedAfter(w, name)) {
			byCluster[name] = w
			paired[w] = true
		} else {
			unpairedClusters++
		}
	}
	named := slices.DeleteFunc(slices.Clone(candidates), func(w *sources.Workload) bool { return w.Load.Indirect })
	unpaired := slices.DeleteFunc(slices.Clone(named), func(w *sources.Workload) bool { return paired[w] })
	switch best := byCluster[cluster]; {
	case best != nil && (!best.Load.Indirect || len(unpaired) == 0):
		return []*sources.Workload{best}, nil
	case best != nil && isBaseOf(unpaired[0], best):
		return append(unpaired, best), nil
	case len(unpaired) < len(named):
		// Some sources are paired by name, so a cluster that fits no name is no evidence for the leftover source.
		return slices.DeleteFunc(named, func(w *sources.Workload) bool { return !paired[w] }), nil
	case len(unpaired) > max(unpairedClusters, 1):
		return nil, unpaired
	case len(candidates) == 2 && len(named) == 1 && isBaseOf(named[0], candidates[1]):
		return candidates, nil
	}
	return unpaired, nil
}

// isBaseOf reports whether overlay is built from base. Both are candidates if the user names only the base.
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

// bestNameMatch returns the source that shares most words with a cluster's name, as overlays/prod does with prod-eu.
// It returns nil if none shares a word, or on a tie.
func bestNameMatch(candidates []*sources.Workload, cluster string) (best *sources.Workload) {
	words := make([][]string, len(candidates))
	count := map[string]int{}
	for i, w := range candidates {
		words[i] = sourceWords(w)
		for _, word := range words[i] {
			count[word]++
		}
	}
	clusterWords := splitWords(cluster)
	bestScore := []int{0, 0}
	for i, w := range candidates {
		// A word that all candidates have distinguishes none.
		own := slices.DeleteFunc(words[i], func(word string) bool { return count[word] == len(candidates) })
		missed := len(unmatchedWords(own, clusterWords))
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

// isNamedAfter reports whether a source has every word of a cluster's name.
func isNamedAfter(w *sources.Workload, cluster string) bool {
	return len(unmatchedWords(splitWords(cluster), sourceWords(w))) == 0
}

// unmatchedWords returns the words that match none of others.
func unmatchedWords(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return wordsMatch(word, other) })
	})
}

// sourceWords returns the words of a workload's root, of the cluster that it is deployed to, and of its deployers.
func sourceWords(w *sources.Workload) []string {
	names := []string{strings.TrimSuffix(w.Root, filepath.Ext(w.Root)), w.ClusterName()}
	for _, deployer := range w.Deployers() {
		names = append(names, deployer.Name)
	}
	return splitWords(strings.Join(names, " "))
}

func splitWords(text string) []string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(text), isSeparator)
	slices.Sort(words)
	return slices.Compact(words)
}

// wordsMatch accepts an abbreviation: prod matches production, but prod1 does not match prod12.
func wordsMatch(one, other string) bool {
	const shortest = 3
	if one == other {
		return true
	}
	if len(one) > len(other) {
		one, other = other, one
	}
	return len(one) >= shortest && strings.HasPrefix(other, one) && !strings.ContainsFunc(other, unicode.IsDigit)
}
