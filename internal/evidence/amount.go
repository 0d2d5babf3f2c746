package evidence

import (
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const mebibyte = 1 << 20

// Units returns cpu in millicores and memory in Mi, rounded up.
func Units(name corev1.ResourceName, amount resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return amount.MilliValue()
	}
	return (amount.Value() + mebibyte - 1) / mebibyte
}

// Quantity undoes Units, but for the rounding.
func Quantity(name corev1.ResourceName, units int64) resource.Quantity {
	if name == corev1.ResourceCPU {
		return *resource.NewMilliQuantity(units, resource.DecimalSI)
	}
	return *resource.NewQuantity(units*mebibyte, resource.BinarySI)
}

// Brief writes a sum for people: a large one in cores or Gi, to one decimal.
func Brief(name corev1.ResourceName, units int64) string {
	size, unit := 1024.0, "Gi"
	if name == corev1.ResourceCPU {
		size, unit = 1000, " cores"
	}
	if float64(units) < 2*size {
		return Text(name, units)
	}
	return strconv.FormatFloat(math.Round(float64(units)/size*10)/10, 'f', -1, 64) + unit
}

// Text writes units as a quantity: 250m or 392Mi.
func Text(name corev1.ResourceName, units int64) string {
	return strconv.FormatInt(units, 10) + Unit(name)
}

// Unit returns the suffix of a resource's Units: m or Mi.
func Unit(name corev1.ResourceName) string {
	if name == corev1.ResourceCPU {
		return "m"
	}
	return "Mi"
}

// Change writes two amounts, as in "400m → 200m". The first may be zero, for none.
func Change(name corev1.ResourceName, from, to int64) string {
	if from == 0 {
		return "none → " + Text(name, to)
	}
	return Text(name, from) + " → " + Text(name, to)
}
