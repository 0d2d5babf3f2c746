package rightsize

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// An Edit is the changes that one edited value makes, in all the builds that read it.
type Edit []Outcome

// Edits returns them by what matters: the raises, of memory first and each by its share; then the cuts, by saving.
func (p *Plan) Edits() (edits []Edit) {
	index := map[*locate.Location]int{}
	for _, o := range p.Changes {
		i, known := index[o.location]
		if !known {
			i, edits = len(edits), append(edits, nil)
			index[o.location] = i
		}
		edits[i] = append(edits[i], o)
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return slices.Compare(b.weight(), a.weight()) })
	return edits
}

func (e Edit) weight() []float64 {
	step := e[0].Step()
	switch growth := float64(step.To) / float64(max(step.From, 1)); {
	case !e.IsRaise():
		return []float64{0, -e.MonthlyCost()}
	case e[0].Resource == string(corev1.ResourceMemory):
		return []float64{2, growth}
	default:
		return []float64{1, growth}
	}
}

// Decisive returns the change whose need decided the value.
func (e Edit) Decisive() Outcome {
	return e[max(0, slices.IndexFunc(e, func(o Outcome) bool { return o.decides }))]
}

// IsRaise is true for a first request too.
func (e Edit) IsRaise() bool { return e[0].Step().To > e[0].Step().From }

// MonthlyCost is negative for a saving.
func (e Edit) MonthlyCost() (cost float64) {
	for _, o := range e {
		cost = evidence.Cents(cost + o.MonthlyCost)
	}
	return cost
}

// Step returns the request of a change, or its limit if only that is written.
func (o Outcome) Step() *Step {
	if o.Request.File == "" {
		return cmp.Or(o.Limit, o.Request)
	}
	return o.Request
}
