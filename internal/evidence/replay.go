package evidence

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Replay holds a container's history against its request before and after a change.
type Replay struct {
	// Samples counts the minutes of all pods for cpu, and the hours for memory. Peak is the highest, or the limit
	// of an OOM kill.
	Samples int64 `json:"samples"`
	Peak    int64 `json:"peak"`
	// From is nil if there is no request today.
	From *Fit `json:"from,omitempty"`
	To   *Fit `json:"to"`
}

// Fit is how one request would have fared.
type Fit struct {
	// Over counts the samples above the request, and OverPercent is their share.
	Over        int64   `json:"over"`
	OverPercent float64 `json:"overPercent"`
	// PeakPercent is the peak as a share of the request.
	PeakPercent float64 `json:"peakPercent"`
}

// ReplayOf pools all the usages that have a series. It returns nil if those have no sample.
func ReplayOf(usages []Usage, name corev1.ResourceName, from, to int64) *Replay {
	r, counts := &Replay{}, map[int64]int64{}
	for _, u := range usages {
		if u.Series != nil {
			u.Series.count(name, counts)
			r.Peak = max(r.Peak, cmp.Or(u.For(name), &Figures{}).Highest())
		}
	}
	for _, count := range counts {
		r.Samples += count
	}
	fit := func(request int64) *Fit {
		if request == 0 {
			return nil
		}
		f := &Fit{PeakPercent: percent(r.Peak, request)}
		for amount, count := range counts {
			if amount > request {
				f.Over += count
			}
		}
		f.OverPercent = percent(f.Over, r.Samples)
		return f
	}
	if r.Samples == 0 || to == 0 {
		return nil
	}
	r.From, r.To = fit(from), fit(to)
	return r
}

// percent rounds up to a tenth, so that a rare overrun never shows as none.
func percent(part, whole int64) float64 { return math.Ceil(float64(part*1000)/float64(whole)) / 10 }

func (s *Series) count(name corev1.ResourceName, counts map[int64]int64) {
	if name == corev1.ResourceCPU {
		for amount, t := range s.cpu {
			counts[amount] += t.count
		}
		return
	}
	for _, h := range s.hours {
		if h.memory > 0 {
			counts[h.memory]++
		}
	}
}

// Chart is a series in a few points, the oldest first. A point is nil where there is no sample.
type Chart struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Peaks []*int64  `json:"peaks"`
	// Means is only for cpu.
	Means []*int64 `json:"means,omitempty"`
}

// Chart returns a resource's.
func (s *Series) Chart(name corev1.ResourceName) Chart {
	const mostPoints = 112
	c := Chart{Start: s.Start().UTC(), End: s.End.UTC()}
	for hours := range slices.Chunk(s.hours, (s.Hours+mostPoints-1)/mostPoints) {
		var sum, samples int64
		for _, h := range hours {
			sum, samples = sum+h.cpuSum, samples+h.cpuSamples
		}
		switch peak := peakOf(hours, name); {
		case name == corev1.ResourceCPU && samples > 0:
			c.Peaks, c.Means = append(c.Peaks, &peak), append(c.Means, new(sum/samples))
		case name == corev1.ResourceCPU:
			c.Peaks, c.Means = append(c.Peaks, nil), append(c.Means, nil)
		case peak > 0:
			c.Peaks = append(c.Peaks, &peak)
		default:
			c.Peaks = append(c.Peaks, nil)
		}
	}
	slices.Reverse(c.Peaks)
	slices.Reverse(c.Means)
	return c
}
