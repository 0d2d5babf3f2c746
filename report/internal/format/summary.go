package format

import (
	"cmp"
	"fmt"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

func headline(r *sizing.Report) string {
	if r.VPAs == 0 && r.LeftOut == 0 && len(r.Containers) == 0 {
		return "No VPAs. Name another namespace with -n, or all with -A."
	}
	failing := map[sizing.Subject]bool{}
	for _, problem := range r.Problems {
		failing[problem.Subject] = true
	}
	text := fmt.Sprintf("%s, %d not working; %s with a recommendation.",
		output.Count(r.VPAs, "VPA"), len(failing), output.Count(len(r.Containers), "container"))
	if r.VPAs == 0 && len(r.Containers) > 0 {
		text = output.Count(len(r.Containers), "container") + " with a recommendation, by Prometheus."
	}
	if r.LeftOut > 0 {
		text += " " + unmanagedHint(r)
	}
	return text
}

func unmanagedHint(r *sizing.Report) string {
	return fmt.Sprintf("--unmanaged adds %d that vpagen did not render.", r.LeftOut)
}

// totalSentences sums a report up. quote escapes the currency, which comes from the config.
func totalSentences(r *sizing.Report, quote func(string) string) []string {
	t := r.Total
	both := func(ofCPU, ofMemory int64, cost float64) string {
		return fmt.Sprintf("%s of cpu and %s of memory, %s %s a month",
			evidence.Brief(cpu, ofCPU), evidence.Brief(memory, ofMemory), money(cost), quote(r.Prices.Currency))
	}
	sentences := []string{
		"Requested: " + both(t.CPU.Requested, t.Memory.Requested, t.Cost.Requested) + ".",
		"Spare: " + both(t.CPU.Spare, t.Memory.Spare, t.Cost.Spare) + ".",
		"Of that, rightsize can reach " + atMost(r) + both(t.CPU.Reachable, t.Memory.Reachable, t.Cost.Reachable) + ".",
		"It would add " + both(t.CPU.Raised, t.Memory.Raised, t.Cost.Raised) + ", for a net " +
			net(t.Cost) + " " + quote(r.Prices.Currency) + ". " + onlyOnceItShrinks,
		"Short: " + both(t.CPU.Short, t.Memory.Short, t.Cost.Short) + ".",
	}
	if n := countUnknownRequests(r); n > 0 {
		sentences = append(sentences, "These leave out "+output.Count(n, "container")+" whose requests are unknown.")
	}
	if n := countUncounted(r); n > 0 {
		sentences = append(sentences,
			"These leave out "+output.Count(n, "container")+", as what really runs is unknown.")
	}
	return sentences
}

const onlyOnceItShrinks = "Money is saved only once the cluster shrinks."

func net(c sizing.Cost) string {
	if c.Raised > c.Reachable {
		return "cost of " + money(c.Raised-c.Reachable)
	}
	return "saving of " + money(c.Reachable-c.Raised)
}

func countUncounted(r *sizing.Report) (count int) {
	for _, row := range r.Containers {
		if row.CPU != nil && row.CPU.Uncounted != "" || row.Memory != nil && row.Memory.Uncounted != "" {
			count++
		}
	}
	return count
}

func atMost(r *sizing.Report) string {
	if r.IsUpperBound {
		return "at most "
	}
	return ""
}

func countUnknownRequests(r *sizing.Report) (count int) {
	for _, row := range r.Containers {
		if cmp.Or(row.CPU, row.Memory).Request == nil {
			count++
		}
	}
	return count
}

// priceNote takes a function that escapes the currency.
func priceNote(r *sizing.Report, quote func(string) string) string {
	rates := fmt.Sprintf("%v %s for a core and %v for a GiB, by the hour", r.Prices.CPU, quote(r.Prices.Currency),
		r.Prices.Memory)
	if r.Prices.Estimated {
		return "Costs are an estimate, by default prices: " + rates + "; set prices in the config."
	}
	return "Costs are by the config's prices: " + rates + "."
}

// basis names the clusters, the time of each one's data, and the policy.
func basis(r *sizing.Report, quote func(string) string) string {
	var clusters []evidence.Dated
	for _, c := range r.Clusters {
		clusters = append(clusters, evidence.Dated{Cluster: c.Name, At: c.Time, HistoryEnd: c.HistoryEnd})
	}
	return evidence.Basis(clusters, r.Policy, quote)
}
