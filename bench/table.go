package main

import (
	"cmp"
	"fmt"
	"slices"
)

// A series is the samples of one program, one for each round.
type series []sample

// A race holds a series for each of several programs.
type race []series

// round runs each program once, so that a slow spell of the machine hits them alike. They take turns to go first.
func (r race) round(programs ...func() sample) {
	finished := len(r[0])
	for turn := range programs {
		i := (finished + turn) % len(programs)
		r[i] = append(r[i], programs[i]())
	}
}

// A comparison is our samples and a baseline's, from the same rounds.
type comparison struct{ ours, baseline series }

func compare(rounds int, ours, baseline func() sample) comparison {
	r := make(race, 2)
	for range rounds {
		r.round(ours, baseline)
	}
	return comparison{r[0], r[1]}
}

func (c comparison) printTime(work string) {
	printRow(work, c, func(s sample) seconds { return s.time })
}

func (c comparison) printCPU(work string) {
	printRow(work, c, func(s sample) seconds { return s.cpu })
}

func (c comparison) printTimeAndMemory(work string) {
	c.printTime(work)
	printRow("… peak memory", c, func(s sample) megabytes { return s.peak })
}

// printRow prints the medians of both figures and of each round's ratio, and the spread of those ratios.
func printRow[T ~float64](work string, c comparison, figure func(sample) T) {
	var ours, baseline []T
	var ratios []float64
	for i := range c.ours {
		ours = append(ours, figure(c.ours[i]))
		baseline = append(baseline, figure(c.baseline[i]))
		ratios = append(ratios, float64(ours[i]/baseline[i]))
	}
	fmt.Printf("| %s | %v | %v | %.2f× | %s |\n", work, median(ours), median(baseline), median(ratios), spread(ratios))
}

// spread leaves out the lowest and the highest tenth, or more rounds would only make it wider.
func spread(ratios []float64) string {
	if len(ratios) == 1 {
		return "one round"
	}
	sorted, tenth := slices.Sorted(slices.Values(ratios)), len(ratios)/10
	return fmt.Sprintf("%.2f–%.2f", sorted[tenth], sorted[len(sorted)-1-tenth])
}

// printAlone prints a row with no baseline.
func printAlone[T cmp.Ordered](work string, ours T) { fmt.Printf("| %s | %v | | | |\n", work, ours) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
