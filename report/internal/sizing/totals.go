package sizing

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
)

func (r Row) total() (t Total) {
	if r.CPU != nil {
		t.CPU = r.CPU.Total
	}
	if r.Memory != nil {
		t.Memory = r.Memory.Total
	}
	return t
}

func (s Sum) plus(other Sum) Sum {
	return Sum{
		Requested:   s.Requested + other.Requested,
		Recommended: s.Recommended + other.Recommended,
		Spare:       s.Spare + other.Spare,
		Short:       s.Short + other.Short,
		Reachable:   s.Reachable + other.Reachable,
		Raised:      s.Raised + other.Raised,
	}
}

// mebibytesPerMillicore puts cpu and memory on one scale, for ranking.
// General-purpose nodes have about 4Gi for each core.
const mebibytesPerMillicore = 4

func (t Total) impact() int64 {
	return (t.CPU.Spare+t.CPU.Short)*mebibytesPerMillicore + t.Memory.Spare + t.Memory.Short
}

// Impact is what rows and totals are ranked by.
func (r Row) Impact() int64 {
	ranked := func(c *Comparison) Sum {
		if c = cmp.Or(c, &Comparison{}); c.Uncounted != "" {
			return c.asWritten
		}
		return c.Total
	}
	return Total{CPU: ranked(r.CPU), Memory: ranked(r.Memory)}.impact()
}

// price keeps fractions of a cent, so that the costs of many rows add up to that of their total.
func (b builder) price(name corev1.ResourceName, s Sum) Cost {
	of := func(units int64) float64 {
		return math.Round(evidence.MonthlyCost(b.Config.Prices, name, units)*1e6) / 1e6
	}
	return Cost{Requested: of(s.Requested), Spare: of(s.Spare), Short: of(s.Short), Reachable: of(s.Reachable),
		Raised: of(s.Raised)}
}

func (b builder) totalOf(name string, rows []Row) Total {
	t := Total{Name: name, Containers: len(rows)}
	for _, row := range rows {
		t.CPU = t.CPU.plus(row.total().CPU)
		t.Memory = t.Memory.plus(row.total().Memory)
	}
	cpu := b.price(corev1.ResourceCPU, t.CPU)
	memory := b.price(corev1.ResourceMemory, t.Memory)
	t.Cost = Cost{
		Requested: evidence.Cents(cpu.Requested + memory.Requested),
		Spare:     evidence.Cents(cpu.Spare + memory.Spare),
		Short:     evidence.Cents(cpu.Short + memory.Short),
		Reachable: evidence.Cents(cpu.Reachable + memory.Reachable),
		Raised:    evidence.Cents(cpu.Raised + memory.Raised),
	}
	return t
}

func (b builder) totalsBy(nameOf func(Row) string) []Total {
	byName := map[string][]Row{}
	for _, row := range b.Containers {
		byName[nameOf(row)] = append(byName[nameOf(row)], row)
	}
	totals := []Total{}
	for name, rows := range byName {
		totals = append(totals, b.totalOf(name, rows))
	}
	slices.SortFunc(totals, func(x, y Total) int {
		return cmp.Or(cmp.Compare(y.impact(), x.impact()), cmp.Compare(x.Name, y.Name))
	})
	return totals
}
