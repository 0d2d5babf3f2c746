package main

import (
	"cmp"
	"fmt"
	"slices"
)

// A series is the samples of one program, one for each round.
type series []sample

// interleave runs each program once in each round, so that a slow spell of the machine hits them alike.
func interleave(rounds int, programs ...func() sample) []series {
	all := make([]series, len(programs))
	for range rounds {
		for i, run := range programs {
			all[i] = append(all[i], run())
		}
	}
	return all
}

// A comparison is our samples and a baseline's, from the same rounds.
type comparison struct{ ours, baseline series }

func compare(rounds int, ours, baseline func() sample) comparison {
	all := interleave(rounds, ours, baseline)
	return comparison{all[0], all[1]}
}

func (c comparison) printTime(work string) {
	printRow(work, c, func(s sample) seconds { return s.time })
}

func (c comparison) printTimeAndMemory(work string) {
	c.printTime(work)
	printRow("… peak memory", c, func(s sample) megabytes { return s.peak })
}

// printRow prints both medians, their ratio, and the least and the greatest ratio of a round.
func printRow[T ~float64](work string, c comparison, figure func(sample) T) {
	var ours, baseline []T
	var ratios []float64
	for i := range c.ours {
		ours = append(ours, figure(c.ours[i]))
		baseline = append(baseline, figure(c.baseline[i]))
		ratios = append(ratios, float64(ours[i]/baseline[i]))
	}
	spread := "one round"
	if len(ratios) > 1 {
		spread = fmt.Sprintf("%.2f–%.2f", slices.Min(ratios), slices.Max(ratios))
	}
	fmt.Printf("| %s | %v | %v | %.2f× | %s |\n",
		work, median(ours), median(baseline), float64(median(ours)/median(baseline)), spread)
}

// printAlone prints a row with no baseline.
func printAlone[T cmp.Ordered](work string, ours T) { fmt.Printf("| %s | %v | | | |\n", work, ours) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
