package profiles

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/kube/quantity"
)

// RightsizePolicy says how vpactl rightsize turns a recommendation into a request.
type RightsizePolicy struct {
	// MinHistory is the least history on which a request is lowered.
	MinHistory  time.Duration
	CPU, Memory ResourcePolicy
	// MinSaving is the least that a cut must save in a month.
	MinSaving float64
	// ReadOnly has globs of the files that are never edited.
	ReadOnly []string
}

// For returns the part for cpu or for memory.
func (p RightsizePolicy) For(name corev1.ResourceName) ResourcePolicy {
	if name == corev1.ResourceCPU {
		return p.CPU
	}
	return p.Memory
}

// String writes the policy as a config would have it.
func (p RightsizePolicy) String() string {
	part := func(r ResourcePolicy) string {
		return fmt.Sprintf("{headroom: %v%%, round: %s, min: %s, maxCut: %v%%, limit: %s}", r.Headroom, &r.Round,
			&r.Min, r.MaxCut, r.Limit)
	}
	text := fmt.Sprintf("minHistory: %.3gd, cpu: %s, memory: %s", p.MinHistory.Hours()/24, part(p.CPU), part(p.Memory))
	if p.MinSaving > 0 {
		text += fmt.Sprint(", minSaving: ", p.MinSaving)
	}
	return text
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

type rightsizeFile struct {
	MinHistory string `json:"minHistory" doc:"The history that a cut needs, such as 7d or 36h; by default, 7d."`

	CPU    resourcePolicyFile `json:"cpu"`
	Memory resourcePolicyFile `json:"memory"`

	MinSaving numberText `json:"minSaving" doc:"A cut that saves less a month is not made."`
	ReadOnly  []string   `json:"readOnly" doc:"Globs of the files that are never edited."`
}

type resourcePolicyFile struct {
	Headroom numberText `json:"headroom" doc:"What to add to VPA's target, such as 15%."`
	Round    numberText `json:"round" doc:"Round each request up to a multiple of this, such as 10m or 16Mi."`
	Min      numberText `json:"min" doc:"The smallest request."`
	MaxCut   numberText `json:"maxCut" doc:"The most that one run takes off the live request, such as 30%."`

	Limit LimitPolicy `json:"limit" doc:"What becomes of a limit."`
}

type pricesFile struct {
	CPU      numberText `json:"cpu" doc:"The price of a core for an hour."`
	Memory   numberText `json:"memory" doc:"The price of a GiB for an hour."`
	Currency string     `json:"currency" doc:"By default, USD."`
}

func (l *loader) loadRightsize() {
	written := l.source.Rightsize
	minSaving, valid := parseNumber(string(cmp.Or(written.MinSaving, "0")), math.MaxInt32)
	if !valid {
		l.fail("rightsize.minSaving", "%.40q is no sum of money; write a number, like 5", written.MinSaving)
	}
	l.checkGlobs("rightsize.readOnly", written.ReadOnly)
	l.config.Rightsize = RightsizePolicy{
		MinHistory: l.duration("rightsize.minHistory", cmp.Or(written.MinHistory, "7d")),
		CPU: l.resourcePolicy(corev1.ResourceCPU, written.CPU,
			resourcePolicyFile{"0%", "10m", "10m", "50%", LimitKeep}),
		Memory: l.resourcePolicy(corev1.ResourceMemory, written.Memory,
			resourcePolicyFile{"0%", "16Mi", "32Mi", "30%", LimitRaise}),
		MinSaving: minSaving,
		ReadOnly:  written.ReadOnly,
	}
}

func (l *loader) resourcePolicy(name corev1.ResourceName, written, usual resourcePolicyFile) ResourcePolicy {
	const mostHeadroom = 1000
	path := "rightsize." + string(name) + "."
	return ResourcePolicy{
		Headroom: l.percentage(path+"headroom", cmp.Or(written.Headroom, usual.Headroom), mostHeadroom),
		MaxCut:   l.percentage(path+"maxCut", cmp.Or(written.MaxCut, usual.MaxCut), 100),
		Round:    l.amount(path+"round", name, cmp.Or(written.Round, usual.Round)),
		Min:      l.amount(path+"min", name, cmp.Or(written.Min, usual.Min)),
		Limit:    cmp.Or(written.Limit, usual.Limit),
	}
}

// duration reads what Go's own syntax does, and days.
func (l *loader) duration(path, text string) time.Duration {
	const longestDays = 3650
	duration, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, valid := parseNumber(number, longestDays); valid {
			return time.Duration(days * float64(24*time.Hour))
		}
	}
	if err != nil || duration < 0 {
		l.fail(path, "%.40q is no length of time; write it like 7d or 36h", text)
	}
	return duration
}

// percentage refuses a bare 0.1, which could mean a tenth, or a tenth of a percent.
func (l *loader) percentage(path string, text numberText, most float64) float64 {
	number, hasSign := strings.CutSuffix(string(text), "%")
	percent, valid := parseNumber(number, most)
	if !valid || !hasSign && percent != 0 {
		l.fail(path, "%.40q is no percentage from 0%% to %v%%; write it like 15%%", text, most)
	}
	return percent
}

func (l *loader) amount(path string, name corev1.ResourceName, text numberText) resource.Quantity {
	if text == "" || text == "0" {
		return resource.Quantity{}
	}
	bound, err := quantity.ParseBound(name, string(text))
	switch {
	case strings.HasSuffix(string(text), "%"):
		l.fail(path, "%.40q is a percentage; write an amount, like 10m of cpu or 16Mi of memory", text)
	case err != nil:
		l.fail(path, "%v", err)
	}
	return bound.Amount
}

func (l *loader) loadPrices() {
	// OpenCost's defaults, which are from one cloud's list.
	const usualCPU, usualMemory, usualCurrency = "0.031611", "0.004237", "USD"
	written := l.source.Prices
	price := func(path string, text numberText) float64 {
		value, valid := parseNumber(string(text), math.MaxInt32)
		if !valid {
			l.fail(path, "%.40q is no price; write a number, like 0.03", text)
		}
		return value
	}
	l.config.Prices = Prices{
		CPU:       price("prices.cpu", cmp.Or(written.CPU, usualCPU)),
		Memory:    price("prices.memory", cmp.Or(written.Memory, usualMemory)),
		Currency:  cmp.Or(written.Currency, usualCurrency),
		Estimated: written.CPU == "" || written.Memory == "",
	}
}

func parseNumber(text string, most float64) (number float64, valid bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return number, err == nil && number >= 0 && number <= most
}
