package configextra

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// RightsizePolicy says how vpactl rightsize turns a recommendation into a request.
type RightsizePolicy struct {
	// MinHistory is the least history on which a request is lowered.
	MinHistory  time.Duration
	CPU, Memory ResourcePolicy
}

// ResourcePolicy is the part of a RightsizePolicy for cpu or for memory.
type ResourcePolicy struct {
	// Headroom is a percentage of the target, and MaxCut one of the live request.
	Headroom, MaxCut float64
	// Each is zero if it is not set.
	Round, Min resource.Quantity
	Limit      LimitPolicy
}

// LimitPolicy says what becomes of a limit when its request changes.
type LimitPolicy string

// The values of limit.
const (
	LimitKeep   LimitPolicy = "keep"
	LimitRaise  LimitPolicy = "raise"
	LimitFollow LimitPolicy = "follow"
)

// Prices are those of a core and of a GiB, for an hour.
type Prices struct {
	CPU, Memory float64
	Currency    string
	// Estimated is true if a price is the default.
	Estimated bool
}
