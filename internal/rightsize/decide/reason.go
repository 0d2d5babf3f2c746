package decide

import (
	"github.com/vpagen/vpagen/internal/evidence"
)

// Reason says why a size stays, or is one step toward a new one. The zero value is none.
type Reason struct {
	Code Code
	// Amount is the figure in question, if any. Who is the object, the cluster or the file.
	Amount int64
	Who    string
	// Detail and Fix are words of a build or a cluster.
	Detail, Fix string
	Doubt       evidence.Doubt
	// Cause is the reason of the pod that Who names.
	Cause *Reason
}

// Code names a kind of reason. That of an evidence.Doubt is one too.
type Code string

// The reasons for a skip.
const (
	AlreadyRight   Code = "already-right"
	UnderThreshold Code = "under-threshold"
	SmallSaving    Code = "small-saving"
	NotSelected    Code = "not-selected"
	OptedOut       Code = "opted-out"
	NoEvidence     Code = "no-evidence"
	Unpaired       Code = "unpaired"
	NotWorking     Code = "vpa-not-working"
	NotDeployed    Code = "not-deployed"
	Unsupported    Code = "unsupported"
	Scaled         Code = "hpa"
	Guaranteed     Code = "guaranteed"
	Heap           Code = "heap"
	Shared         Code = "shared"
	SideEffect     Code = "side-effect"
	UnseenReader   Code = "unseen-reader"
	Namesake       Code = "namesake"
	Unwritable     Code = "unwritable"
	Overridden     Code = "overridden"
	Refused        Code = "refused"
	LimitRange     Code = "limit-range"
	OverQuota      Code = "quota"
	NodeTooSmall   Code = "node"
	Limit          Code = "limit"
)

// The steps. Heap, LimitRange, Limit, Scaled and Shared are steps too.
const (
	ByTarget    Code = "target"
	BySamples   Code = "samples"
	ByHistory   Code = "history"
	ByPeak      Code = "peak"
	ByKill      Code = "kill"
	Headroom    Code = "headroom"
	MaxCut      Code = "max-cut"
	Min         Code = "min"
	TooCoarse   Code = "too-coarse"
	Rounded     Code = "rounded"
	MinAllowed  Code = "min-allowed"
	MaxAllowed  Code = "max-allowed"
	UpperBound  Code = "upper-bound"
	Burstable   Code = "burstable"
	Rival       Code = "rival"
	Quiet       Code = "quiet"
	FullUse     Code = "full-use"
	SharedLimit Code = "shared-limit"
)

// IsContent reports whether a skip has little or nothing to gain.
func (c Code) IsContent() bool { return c == AlreadyRight || c == UnderThreshold || c == SmallSaving }

// IsSet reports whether there is a reason.
func (r Reason) IsSet() bool { return r.Code != "" }

func doubted(doubt evidence.Doubt, cluster string) Reason {
	if doubt.Code == "" {
		return Reason{}
	}
	return Reason{Code: Code(doubt.Code), Doubt: doubt, Who: cluster}
}
