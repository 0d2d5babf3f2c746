// Package suggest words the advice for a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxWordLength bounds the input of the edit distance, which takes quadratic time.
const maxWordLength = 256

// Nearest returns the choice that word is most likely a misspelling of.
func Nearest(word string, choices []string) (string, bool) {
	if len(word) > maxWordLength {
		return "", false
	}
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, choice := range slices.Sorted(slices.Values(choices)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
		if distance < bestDistance && distance < len(choice) {
			best, bestDistance = choice, distance
		}
	}
	return best, best != ""
}

// Fix asks whether the nearest choice was meant, or lists them all when none is near.
func Fix(word string, choices []string) string {
	if nearest, ok := Nearest(word, choices); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(choices, ", ")
}

// Choose returns the choice that word is in any letter case, or that it is a synonym of.
// The synonyms' keys are in lower case.
func Choose(word string, choices []string, synonyms map[string]string) (string, error) {
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) }); i >= 0 {
		return choices[i], nil
	}
	if choice, found := synonyms[strings.ToLower(word)]; found {
		return choice, nil
	}
	return word, fmt.Errorf("unknown value %.100q; %s", word, Fix(word, choices))
}
