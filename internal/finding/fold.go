package finding

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// mostCauses is how many lines a check may take, and mostPlaces how many more places a line names.
	mostCauses = 5
	mostPlaces = 3
)

var nameOrFigure = regexp.MustCompile(`[\w.-]+`)

// cause is the same for findings whose words differ only in their own object's name, or in that of a cluster. Those of
// a check may differ in their figures too.
func (f Finding) cause(clusters []string) string {
	return nameOrFigure.ReplaceAllStringFunc(f.Text(), func(word string) string {
		isName := word == f.Object.Name || word == f.Object.Kind || slices.Contains(clusters, word)
		if isName || f.Check != "" && word[0] >= '0' && word[0] <= '9' {
			return ""
		}
		return word
	})
}

// Folded returns one line for each cause, with a count and the first places. Unless they are errors, the findings of
// one check get a few lines at most. clusters are the names of those that the messages may mention.
func (l List) Folded(clusters ...string) (lines []string) {
	type kind struct {
		severity Severity
		check    string
	}
	var groups []List
	byCause, rest := map[kind]map[string]int{}, map[kind]int{}
	for _, f := range l {
		k, cause := kind{f.Severity, f.Check}, f.cause(clusters)
		if byCause[k] == nil {
			byCause[k] = map[string]int{}
		}
		i, isKnown := byCause[k][cause]
		if isFull := f.Check != "" && f.Severity != Error && len(byCause[k]) == mostCauses; !isKnown && isFull {
			if rest[k] == 0 {
				rest[k], groups = len(groups), append(groups, nil)
			}
			i = rest[k]
		} else if !isKnown {
			i, groups = len(groups), append(groups, nil)
			byCause[k][cause] = i
		}
		groups[i] = append(groups[i], f)
	}
	for i, group := range groups {
		first := group[0]
		switch {
		case len(group) == 1:
		case i > 0 && rest[kind{first.Severity, first.Check}] == i:
			first = Finding{Severity: first.Severity, Check: first.Check, Fix: "--verbose lists each",
				Message: fmt.Sprintf("%d more for other causes: %s", len(group), group.places())}
			if first.Severity == Warning {
				first.Fix = "vpagen check " + first.Fix
			}
		default:
			if slices.ContainsFunc(group, func(f Finding) bool { return f.Clusters != first.Clusters }) {
				first.Clusters = ""
			}
			first.Message = fmt.Sprintf("%s (and %d more: %s)", first.Text(), len(group)-1, group[1:].places())
			first.Fix = ""
		}
		lines = append(lines, first.String())
	}
	return lines
}

func (l List) places() string {
	var places []string
	for _, f := range l {
		place := strings.Trim(f.Position.String()+" "+f.Object.String()+" "+f.Part, " ")
		switch {
		case slices.Contains(places, place):
		case len(places) == mostPlaces:
			return strings.Join(places, ", ") + ", …"
		default:
			places = append(places, place)
		}
	}
	return strings.Join(places, ", ")
}
