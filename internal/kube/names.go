package kube

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
)

// CheckInventoryName says why a name cannot be that of an inventory's ConfigMap.
func CheckInventoryName(name string) error {
	const maxNameLength = validation.DNS1123SubdomainMaxLength - 30 // shards add a suffix
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > maxNameLength {
		return fmt.Errorf("%q cannot name an inventory; use at most %d lower-case letters, digits, dashes and dots",
			name, maxNameLength)
	}
	return nil
}

// CheckNamespaceName says why a name cannot be that of a namespace.
func CheckNamespaceName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q cannot name a namespace; use at most 63 lower-case letters, digits and dashes", name)
	}
	return nil
}
