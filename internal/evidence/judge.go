package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	day = 24 * time.Hour
	// TrustedHistory is the least on which a recommendation is more than a guess.
	TrustedHistory = 12 * time.Hour
	raiseHistory   = day
	// Recent is how long a sample or an OOM kill counts: as long as VPA remembers a peak of memory.
	Recent     = 8 * day
	oldestDump = 30 * day
	// tolerableThrottling is the share of a day's periods that starts and brief bursts account for.
	tolerableThrottling = 0.05
)

// Rules say how much evidence is enough.
type Rules struct {
	// MinHistory is what a cut needs.
	MinHistory time.Duration
	// Now is the clock. If it is zero, no data is too old.
	Now time.Time
	// AllowLowConfidence waives the amount of history, a missing peak and the age.
	AllowLowConfidence bool
}

// Confidence says how far a recommendation can be trusted.
type Confidence string

// The levels of confidence.
const (
	Normal Confidence = "normal"
	Low    Confidence = "low"
	// Unknown is for a range that a bound, or a floor, cuts short.
	Unknown Confidence = "unknown"
)

// Verdict is the judgement of one resource's figures. A Doubt is zero if there is none.
type Verdict struct {
	Confidence Confidence
	// NoRaise and NoCut say why the figures are no ground for that. What forbids a raise forbids a cut too.
	NoRaise, NoCut Doubt
}

// A Doubt is a reason not to act on evidence. Some have the time that there is, and the time that is needed.
type Doubt struct {
	Code       string
	Has, Needs time.Duration
	// Of is the usage in doubt.
	Of *Usage
}

// The codes of a Doubt.
const (
	NoSamples      = "no-samples"
	ShortHistory   = "short-history"
	UnknownHistory = "unknown-history"
	NoPeak         = "no-peak"
	Stale          = "stale-evidence"
	OldDump        = "old-dump"
	Crashing       = "crashing"
	OOMKilled      = "oom-killed"
	Evicted        = "evicted"
	Throttled      = "throttled"
	OtherPods      = "other-pods"
	UnseenPod      = "unseen-pod"
	MissedWork     = "missed-work"
	Restarted      = "restarted"
)

// IsVoid is true if the figures say nothing of the container.
func (d Doubt) IsVoid() bool { return d.Code == NoSamples || d.Code == OtherPods }

// IsLack is true for too little evidence, which another source can make up for.
func (d Doubt) IsLack() bool {
	return slices.Contains([]string{NoSamples, ShortHistory, UnknownHistory, NoPeak, Stale, OldDump, OtherPods,
		UnseenPod}, d.Code)
}

func doubtIf(holds bool, doubt Doubt) Doubt {
	if holds {
		return doubt
	}
	return Doubt{}
}

// Judge says what a container's figures for a resource are good for. It must have some.
func Judge(u Usage, name corev1.ResourceName, rules Rules) Verdict {
	v := u.judge(name, rules)
	v.NoRaise.Of, v.NoCut.Of = &u, &u
	return v
}

func (u Usage) judge(name corev1.ResourceName, rules Rules) Verdict {
	f := u.For(name)
	void := cmp.Or(doubtIf(u.IsOfOtherPods, Doubt{Code: OtherPods}),
		doubtIf(u.hasNoSamples(name), Doubt{Code: NoSamples}))
	if void.Code != "" {
		return Verdict{Low, void, void}
	}
	history, shown := u.history()
	lacks := func(needed time.Duration) Doubt {
		if u.History == nil {
			return doubtIf(history < needed, Doubt{Code: UnknownHistory, Has: history, Needs: needed})
		}
		return doubtIf(history < needed || u.Learning, Doubt{Code: ShortHistory, Has: history, Needs: needed})
	}
	v := Verdict{Confidence: Normal}
	switch {
	case u.Learning, u.stale().Code != "", shown && history < TrustedHistory:
		v.Confidence = Low
	case !shown:
		v.Confidence = Unknown
	}
	if !rules.AllowLowConfidence {
		v.NoRaise = doubtIf(name != corev1.ResourceMemory || !u.OOMKilled, lacks(min(raiseHistory, rules.MinHistory)))
		v.NoCut = cmp.Or(
			u.stale(),
			doubtIf(!rules.Now.IsZero() && rules.Now.Sub(u.At) > oldestDump, Doubt{Code: OldDump, Needs: oldestDump}),
			lacks(rules.MinHistory),
			doubtIf(name == corev1.ResourceMemory && f.Peak == 0, Doubt{Code: NoPeak}))
	}
	v.NoCut = cmp.Or(u.trouble(name), v.NoCut)
	return v
}

// trouble returns a reason to think that the container needs more than its figures show.
func (u Usage) trouble(name corev1.ResourceName) Doubt {
	isCPU := name == corev1.ResourceCPU
	return cmp.Or(
		doubtIf(u.OOMKilled, Doubt{Code: OOMKilled}), doubtIf(u.Evicted, Doubt{Code: Evicted}),
		doubtIf(u.Crashing, Doubt{Code: Crashing}), doubtIf(!isCPU && u.Restarted, Doubt{Code: Restarted}),
		doubtIf(isCPU && u.IsThrottled(), Doubt{Code: Throttled}),
		doubtIf(isCPU && u.MissesWork, Doubt{Code: MissedWork}),
		doubtIf(u.UnseenPod != "", Doubt{Code: UnseenPod}))
}

// IsThrottled reports whether its limit hides how much cpu it needs.
func (h Health) IsThrottled() bool { return h.Throttled > tolerableThrottling }

// hasNoSamples also finds a VPA that gives its floor for all three figures, as it does with none.
func (u Usage) hasNoSamples(name corev1.ResourceName) bool {
	f := u.For(name)
	if u.History != nil {
		return !u.History.HasSamples || f.AtFloor && f.isFlat() && f.Sampled == 0
	}
	_, shown := u.history()
	return f.isFlat() && f.AtFloor && (f.Capped != MinAllowed || !shown)
}

// history returns the length of the history or, if the source does not say, the least that its ranges prove:
// an upper bound is at least the target times 1 + 1/days. cpu and memory share one history.
func (u Usage) history() (length time.Duration, shown bool) {
	if u.History != nil {
		return u.History.Length, true
	}
	for _, f := range []*Figures{u.CPU, u.Memory} {
		// A bound or a floor hides how wide a range is, but a wide one is wide in any case.
		if f == nil || f.Upper <= f.Target || u.Learning {
			continue
		}
		target := min(f.Target, f.Uncapped)
		proven := time.Duration(min(float64(target)/float64(f.Upper-target), 1000) * float64(day))
		isHidden := f.Upper >= f.Most || f.AtFloor
		if (!isHidden || proven < TrustedHistory) && (!shown || proven < length) {
			length, shown = proven, true
		}
	}
	return length, shown
}

func (u Usage) stale() Doubt {
	if u.History == nil {
		return doubtIf(u.Idle, Doubt{Code: Stale})
	}
	return doubtIf(u.At.Sub(u.History.LastSample) > Recent, Doubt{Code: Stale})
}

func (d Doubt) String() string {
	switch d.Code {
	case NoSamples:
		return "its VPA has had no samples"
	case OtherPods:
		return "Prometheus has seen other pods of it than those that run; check its selector, and the age of the dump"
	case UnseenPod:
		return "Prometheus has no sample of its pod " + d.Of.UnseenPod + "; have it scrape that one's node"
	case MissedWork:
		return "much of its cpu is used between the samples of each minute; size that by hand"
	case Restarted:
		return "it lately restarted, and Prometheus cannot say whether for memory; " +
			"keep kube_pod_container_status_last_terminated_reason"
	case Throttled:
		return fmt.Sprintf(
			"its limit throttled it in %.0f%% of a day's periods, which hides its need; raise that limit",
			100*d.Of.Throttled)
	case ShortHistory:
		if series := d.Of.Series; series != nil {
			fix := "wait, or check its retention and that it scrapes each minute"
			if series.Length() < d.Needs {
				fix = "raise --history"
			}
			return fmt.Sprintf("Prometheus has %s of both its cpu and its memory, and it needs %s; %s",
				Age(d.Has), Age(d.Needs), fix)
		}
		return fmt.Sprintf("it has %s of history, and needs %s", Age(d.Has), Age(d.Needs))
	case UnknownHistory:
		return fmt.Sprintf("it needs %s of history, and has no checkpoint in view to show that", Age(d.Needs))
	case NoPeak:
		return "no checkpoint in view shows its peak"
	case Stale:
		return "it has had no sample lately"
	case OldDump:
		return fmt.Sprintf("the dump is not from the last %s; save a new one, or set the clock with --as-of",
			Age(d.Needs))
	case Crashing:
		return "its pods crash"
	case OOMKilled:
		if at := d.Of.KilledAt; !at.IsZero() {
			return "it was OOM-killed on " + at.UTC().Format(time.DateOnly)
		}
		return "it was lately OOM-killed"
	}
	return "its pods were lately evicted for memory"
}
