package evidence

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Window is a span of whole hours.
type Window struct {
	End   time.Time
	Hours int
}

// Length returns that of the window.
func (w Window) Length() time.Duration { return time.Duration(w.Hours) * time.Hour }

// Start is the last moment before the window.
func (w Window) Start() time.Time { return w.End.Add(-w.Length()) }

// Series is what all the pods of one container have used in a window: cpu by the minute, and memory by its peak in
// each hour. Its size does not grow with the pods.
type Series struct {
	Window
	// hours has the latest first.
	hours []hour
	// cpu has the samples by their millicores.
	cpu map[int64]*tally
	// busiest is the highest mean of the pods' cpu in one minute.
	busiest int64
	// usedMinutes is all the cpu that the counters show, in millicores for a minute.
	usedMinutes       float64
	restart           time.Time
	first, last, kill time.Time
	fatalLimits       []int64
}

type hour struct {
	// minutes has a bit for each one with a sample of cpu.
	minutes                     uint64
	cpuSum, cpuSamples, cpuPeak int64
	// memory is zero if there is no sample.
	memory             int64
	periods, throttled float32
}

// A tally counts samples. Their weight halves each day, as in VPA.
type tally struct {
	count  int64
	weight float64
}

// NewSeries returns one with no samples.
func NewSeries(w Window) *Series {
	return &Series{Window: w, hours: make([]hour, w.Hours), cpu: map[int64]*tally{}}
}

// hourOf takes a time just outside of the window for its edge, since a server may align a query's steps.
func (s *Series) hourOf(at time.Time) *hour {
	return &s.hours[min(max(int(s.End.Sub(at)/time.Hour), 0), s.Hours-1)]
}

// AddCPU adds one minute, with a sample for each pod that ran.
func (s *Series) AddCPU(at time.Time, millicores ...int64) {
	h, weight, sum := s.hourOf(at), math.Exp2(-s.End.Sub(at).Hours()/24), int64(0)
	for _, amount := range millicores {
		t := s.cpu[amount]
		if t == nil {
			t = &tally{}
			s.cpu[amount] = t
		}
		t.count, t.weight = t.count+1, t.weight+weight
		sum, h.cpuPeak = sum+amount, max(h.cpuPeak, amount)
	}
	pods := int64(len(millicores))
	h.cpuSum += sum
	h.cpuSamples += pods
	h.minutes |= 1 << at.Minute()
	s.busiest, s.last = max(s.busiest, (sum+pods-1)/pods), later(s.last, at)
	if s.first.IsZero() || at.Before(s.first) {
		s.first = at
	}
}

// AddCPUTime adds the seconds of cpu that a pod has used in some hour, whether a sample saw them or not.
func (s *Series) AddCPUTime(seconds float64) { s.usedMinutes += seconds * 1000 / 60 }

// AddRestart adds one whose reason is unknown, in the hour up to a time.
func (s *Series) AddRestart(at time.Time) { s.restart = later(s.restart, at) }

// missesWork reports whether the samples add up to much less than the counters, as when work starts on each minute.
func (s *Series) missesWork() bool {
	const leeway, noise = 1.25, 2
	var sum, samples int64
	for _, h := range s.hours {
		sum, samples = sum+h.cpuSum, samples+h.cpuSamples
	}
	return s.usedMinutes > leeway*float64(sum)+noise*float64(samples)
}

// AddMemory adds a pod's peak in the hour up to a time.
func (s *Series) AddMemory(at time.Time, bytes float64) {
	h := s.hourOf(at)
	h.memory = max(h.memory, toUnits(corev1.ResourceMemory, bytes))
}

// AddPeriods adds the periods of a pod's cpu limit in the hour up to a time, and those in which it was throttled.
func (s *Series) AddPeriods(at time.Time, periods, throttled float64) {
	h := s.hourOf(at)
	h.periods, h.throttled = h.periods+float32(periods), h.throttled+float32(throttled)
}

// AddKill adds an OOM kill in the hour up to a time. The pod's limit is zero if it is unknown.
func (s *Series) AddKill(at time.Time, limitBytes float64) {
	s.kill = later(s.kill, at)
	s.fatalLimits = append(s.fatalLimits, toUnits(corev1.ResourceMemory, limitBytes))
}

// Usage returns the figures of the samples. It has none for a resource that has no sample.
func (s *Series) Usage(container string) Usage {
	u := Usage{Source: FromPrometheus, Container: container, At: s.End, Series: s, CPU: s.cpuFigures(),
		Memory: s.memoryFigures(), History: &History{HasSamples: true, LastSample: s.last}}
	for i, h := range s.hours {
		// An hour needs both resources, and counts in full once half of its minutes have a sample.
		if h.memory > 0 {
			u.History.Length += min(time.Hour, 2*time.Minute*time.Duration(bits.OnesCount64(h.minutes)))
			u.History.LastSample = later(u.History.LastSample, s.End.Add(-time.Duration(i)*time.Hour))
		}
	}
	u.MissesWork, u.Restarted = s.missesWork(), s.End.Sub(s.restart) < Recent
	if u.OOMKilled = s.End.Sub(s.kill) < Recent; u.OOMKilled {
		u.KilledAt = s.kill
	}
	for hours := range slices.Chunk(s.hours[:min(s.Hours, int(Recent/time.Hour))], 24) {
		var periods, throttled float32
		for _, h := range hours {
			periods, throttled = periods+h.periods, throttled+h.throttled
		}
		if periods > 0 {
			u.Throttled = max(u.Throttled, float64(throttled/periods))
		}
	}
	return u
}

// cpuFigures are those of VPA's recommender with its default flags, but for its floor.
func (s *Series) cpuFigures() *Figures {
	if len(s.cpu) == 0 {
		return nil
	}
	h := newHistogram(corev1.ResourceCPU)
	samples := int64(0)
	amounts := slices.Sorted(maps.Keys(s.cpu))
	for _, amount := range amounts {
		h.add(amount, s.cpu[amount].weight)
		samples += s.cpu[amount].count
	}
	days := max(min(s.last.Sub(s.first).Minutes(), float64(samples)), 1) / (24 * 60)
	target := h.estimate(0.9)
	return &Figures{
		Target: target, Uncapped: target, Sampled: target, Most: math.MaxInt64, HasRange: true,
		Lower: int64(float64(h.estimate(0.5)) * math.Pow(1+0.001/days, -2)),
		Upper: int64(float64(h.estimate(0.95)) * (1 + 1/days)),
		P50:   h.percentile(0.5), P90: h.percentile(0.9), P99: h.percentile(0.99), Peak: amounts[len(amounts)-1],
	}
}

// memoryFigures go by the highest peak, however old: VPA's percentile forgets a weekly one.
func (s *Series) memoryFigures() *Figures {
	var peaks []int64
	for hours := range slices.Chunk(s.hours, 24) {
		if peak := peakOf(hours, corev1.ResourceMemory); peak > 0 {
			peaks = append(peaks, peak)
		}
	}
	slices.Sort(peaks)
	if peaks == nil {
		return nil
	}
	at := func(percent int) int64 { return peaks[(len(peaks)*percent+99)/100-1] }
	f := &Figures{P50: at(50), P90: at(90), P99: at(99), Peak: at(100), Most: math.MaxInt64, HasRange: true}
	for _, limit := range s.fatalLimits {
		// Far under its limit, it may as well have been killed for its node's lack of memory.
		if limit <= 2*f.Peak {
			f.FatalLimit = max(f.FatalLimit, limit)
		}
	}
	target := WithMargin(f.Highest())
	f.Target, f.Uncapped, f.Sampled, f.Lower, f.Upper = target, target, target, f.P50, target
	return f
}

func peakOf(hours []hour, name corev1.ResourceName) (peak int64) {
	for _, h := range hours {
		if name == corev1.ResourceCPU {
			peak = max(peak, h.cpuPeak)
		} else {
			peak = max(peak, h.memory)
		}
	}
	return peak
}

// MeanPods returns how many ran on average, in some length of time up to the end.
func (s *Series) MeanPods(length time.Duration) float64 {
	var minutes int64
	for _, h := range s.hours {
		minutes += h.cpuSamples
	}
	return float64(minutes) / length.Minutes()
}

// Busiest returns the most that the pods used on average at one time, which is what an HPA goes by. For memory it
// returns the peak, which is no less.
func (s *Series) Busiest(name corev1.ResourceName) int64 {
	if name == corev1.ResourceCPU {
		return s.busiest
	}
	return peakOf(s.hours, name)
}
