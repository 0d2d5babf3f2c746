package evidence

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/profiles"
)

// MonthlyCost returns what an amount in Units costs in 730 hours.
func MonthlyCost(prices profiles.Prices, name corev1.ResourceName, units int64) float64 {
	const hours = 730
	if name == corev1.ResourceCPU {
		return float64(units) / 1000 * prices.CPU * hours
	}
	return float64(units) / 1024 * prices.Memory * hours
}

// Cents rounds a sum of money. It never gives a negative zero.
func Cents(money float64) float64 { return math.Round(money*100)/100 + 0 }
