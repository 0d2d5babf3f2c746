// Package quantity reads the amounts and percentages that bound a recommendation.
package quantity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The exponent is held to two digits: resource.ParseQuantity takes minutes over 1e-999999999.
var (
	syntax   = regexp.MustCompile(`^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`)
	nearMiss = regexp.MustCompile(`(?i)^([0-9.]+) *([kmgt])(i?b?)$`)
	percent  = regexp.MustCompile(`^([0-9]{1,6}(?:\.[0-9]{1,2})?) *%$`)
)

const maxTextLength = 64

// maxAmountText is far above any machine, and its thousandths still fit an int64.
const maxAmountText = "4Pi"

var maxAmount = resource.MustParse(maxAmountText)

// Parse reads a Kubernetes quantity. Its errors say what was probably meant.
func Parse(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxTextLength || !syntax.MatchString(text) {
		return resource.Quantity{}, fmt.Errorf("%.64q is not a quantity; %s", text, hint(text))
	}
	amount, err := resource.ParseQuantity(text)
	switch {
	case err != nil:
		return resource.Quantity{}, fmt.Errorf("%q is not a quantity; %s", text, hint(text))
	case amount.Sign() < 0:
		return resource.Quantity{}, fmt.Errorf("%q is negative; use zero or more", text)
	case amount.Cmp(maxAmount) > 0:
		return resource.Quantity{}, fmt.Errorf("%q is too large; use at most %s", text, maxAmountText)
	}
	// Adding drops the text that the parser keeps, so that String is canonical.
	amount.Add(resource.Quantity{})
	return amount, nil
}

func hint(text string) string {
	match := nearMiss.FindStringSubmatch(text)
	switch {
	case match == nil || len(text) > maxTextLength:
		return "write it like 250m, 2 or 512Mi"
	case match[2] == "m" && match[3] == "":
		return fmt.Sprintf("did you mean %q?", match[1]+"m")
	}
	return fmt.Sprintf("did you mean %q?", match[1]+strings.ToUpper(match[2])+"i")
}

// CheckResolution refuses what VPA's webhook does: parts of a millicore or of a byte.
func CheckResolution(name corev1.ResourceName, amount resource.Quantity) error {
	if name == corev1.ResourceCPU {
		if _, exact := amount.AsScale(resource.Milli); !exact {
			return fmt.Errorf("%s is not a whole number of millicores; round it to a multiple of 1m", amount.String())
		}
		return nil
	}
	if _, exact := amount.AsScale(0); exact {
		return nil
	}
	const mebibyte = 1 << 20
	roundedUp := (amount.Value() + mebibyte - 1) / mebibyte
	return fmt.Errorf("%s is not a whole number of bytes; did you mean \"%dMi\"?", amount.String(), roundedUp)
}

// Bound is an absolute amount or, if Percent is not zero, a share of a container's request.
type Bound struct {
	Amount  resource.Quantity
	Percent float64
}

// ParseBound reads "250m", "1Gi" or "50%" as a bound on cpu or memory.
func ParseBound(name corev1.ResourceName, text string) (Bound, error) {
	text = strings.TrimSpace(text)
	if !strings.HasSuffix(text, "%") {
		amount, err := Parse(text)
		if err != nil {
			return Bound{}, err
		}
		return Bound{Amount: amount}, cmp.Or(checkUnit(name, text, amount), CheckResolution(name, amount))
	}
	match := percent.FindStringSubmatch(text)
	if match == nil {
		return Bound{}, fmt.Errorf("%.64q is not a percentage; write it like 50%% or 12.5%%", text)
	}
	share, err := strconv.ParseFloat(match[1], 64)
	if err != nil || share == 0 {
		return Bound{}, errors.New("a percentage must be above zero; leave the bound out to have none")
	}
	return Bound{Percent: share}, nil
}

// checkUnit refuses the unit mistakes that VPA's webhook accepts, such as 2000m of memory, which is two whole bytes.
func checkUnit(name corev1.ResourceName, text string, amount resource.Quantity) error {
	const minPlausibleMemory = 1 << 16
	isTiny := name == corev1.ResourceMemory && amount.Value() < minPlausibleMemory
	number := strings.TrimRight(text, "mMGTPEKi")
	switch unit := text[len(number):]; {
	case amount.IsZero() && unit != "m":
	case name == corev1.ResourceCPU && unit != "" && unit != "m":
		return fmt.Errorf("%s is a size of memory, not of cpu; did you mean %q or %q?", text, number+"m", number)
	case isTiny && unit == "m":
		return fmt.Errorf("%s counts thousandths of a byte; did you mean %q?", text, number+"Mi")
	case isTiny && strings.Trim(text, "0123456789") == "":
		return fmt.Errorf("%s counts bytes; did you mean %q?", text, number+"Mi")
	}
	return nil
}

// Share returns a percentage of a request, rounded up to a millicore or a byte.
func Share(name corev1.ResourceName, request resource.Quantity, percent float64) resource.Quantity {
	if name == corev1.ResourceCPU {
		return *resource.NewMilliQuantity(scale(request.MilliValue(), percent), resource.DecimalSI)
	}
	return *resource.NewQuantity(scale(request.Value(), percent), request.Format)
}

func scale(units int64, percent float64) int64 {
	const whole = 100 * 100 // percentages have two decimals
	product := new(big.Int).Mul(big.NewInt(units), big.NewInt(int64(math.Round(percent*100))))
	product.Add(product, big.NewInt(whole-1)).Div(product, big.NewInt(whole))
	if !product.IsInt64() {
		return math.MaxInt64
	}
	return product.Int64()
}
