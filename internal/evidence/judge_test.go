package evidence

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

var today = time.Date(2030, time.March, 20, 0, 0, 0, 0, time.UTC)

// sound returns usage that is good for anything.
func sound() Usage {
	figures := Figures{Target: 400, Uncapped: 400, Lower: 300, Upper: 440, HasRange: true, Most: 1 << 40, Peak: 300}
	return Usage{CPU: new(figures), Memory: new(figures), History: &History{8 * day, true, today}, At: today}
}

func lasting(length time.Duration) func(*Usage) { return func(u *Usage) { u.History.Length = length } }

// reaching leaves only the ranges to show the history.
func reaching(upper int64) func(*Usage) {
	return func(u *Usage) { u.History, u.CPU.Upper, u.Memory.Peak = nil, upper, 0 }
}

func TestWhatEvidenceIsGoodFor(t *testing.T) {
	type verdict struct {
		confidence     Confidence
		noRaise, noCut string
	}
	for name, c := range map[string]struct {
		spoil func(*Usage)
		isCPU bool
		want  verdict
		// stays is true if AllowLowConfidence does not waive it.
		stays bool
	}{
		"a week":       {spoil: lasting(7 * day), want: verdict{Normal, "", ""}},
		"a day":        {spoil: lasting(day), want: verdict{Normal, "", ShortHistory}},
		"an hour":      {spoil: lasting(time.Hour), want: verdict{Low, ShortHistory, ShortHistory}},
		"VPA's word":   {spoil: func(u *Usage) { u.Learning = true }, want: verdict{Low, ShortHistory, ShortHistory}},
		"no peak":      {spoil: func(u *Usage) { u.Memory.Peak = 0 }, want: verdict{Normal, "", NoPeak}},
		"cpu, no peak": {spoil: func(u *Usage) { u.CPU.Peak = 0 }, isCPU: true, want: verdict{Normal, "", ""}},
		"no samples": {
			spoil: func(u *Usage) { u.History.HasSamples = false }, want: verdict{Low, NoSamples, NoSamples},
			stays: true,
		},
		"old samples": {
			spoil: func(u *Usage) { u.History.LastSample = today.Add(-9 * day) }, want: verdict{Low, "", Stale},
		},
		"an old dump": {
			spoil: func(u *Usage) { u.At = today.Add(-31 * day) }, want: verdict{Normal, "", OldDump},
		},
		"a dump with no date": {spoil: func(u *Usage) { u.At = time.Time{} }, want: verdict{Normal, "", OldDump}},
		"a crash": {spoil: func(u *Usage) { u.Crashing = true }, want: verdict{Normal, "", Crashing},
			stays: true},
		"an eviction": {spoil: func(u *Usage) { u.Evicted = true }, want: verdict{Normal, "", Evicted},
			stays: true},
		"an OOM kill is ground enough to raise memory": {
			spoil: func(u *Usage) { u.OOMKilled, u.History.Length = true, time.Hour },
			want:  verdict{Low, "", OOMKilled}, stays: true,
		},
		"a narrow range proves a week": {spoil: reaching(440), isCPU: true, want: verdict{Normal, "", ""}},
		"twice the target proves a day": {spoil: reaching(800), isCPU: true,
			want: verdict{Normal, "", UnknownHistory}},
		"a wide range of cpu covers both": {spoil: reaching(9000), want: verdict{Low, UnknownHistory, UnknownHistory}},
		"a range that maxAllowed hides proves nothing": {
			spoil: func(u *Usage) { u.History, u.CPU.Most, u.Memory = nil, 440, nil }, isCPU: true,
			want: verdict{Unknown, UnknownHistory, UnknownHistory},
		},
		"the floor three times": {
			spoil: func(u *Usage) {
				u.History, u.CPU = nil, &Figures{Target: 25, Lower: 25, Upper: 25, HasRange: true, AtFloor: true}
			},
			isCPU: true, want: verdict{Low, NoSamples, NoSamples}, stays: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u, resource := sound(), corev1.ResourceMemory
			c.spoil(&u)
			if c.isCPU {
				resource = corev1.ResourceCPU
			}
			for _, waives := range []bool{false, true} {
				v, want := Judge(u, resource, Rules{7 * day, today, waives}), c.want
				if waives && !c.stays {
					want.noRaise, want.noCut = "", ""
				}
				if got := (verdict{v.Confidence, v.NoRaise.Code, v.NoCut.Code}); got != want {
					t.Errorf("with AllowLowConfidence %v: got %+v, want %+v", waives, got, want)
				}
			}
		})
	}
}
