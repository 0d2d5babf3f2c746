package profiles

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// gate is one of VPA's feature gates.
type gate string

const (
	gateInPlace           gate = "InPlace"
	gateInPlaceOrRecreate gate = "InPlaceOrRecreate"
	gateStartupBoost      gate = "CPUStartupBoost"
	gatePerVPAConfig      gate = "PerVPAConfig"
)

// newestMinor is the newest VPA release whose rules are known here.
const newestMinor = 8

// A feature is a part of the VPA spec that not every cluster has.
type feature struct {
	since int
	gate  gate
	// ungated is the release from which the gate is on by default, or zero.
	ungated int
}

var (
	featureEvictionRequirements = feature{since: 1}
	featureOOMBump              = feature{since: 6, gate: gatePerVPAConfig}
	featurePerVPATimes          = feature{since: 7, gate: gatePerVPAConfig}
	featureStartupBoost         = feature{since: 7, gate: gateStartupBoost}

	modeFeatures = map[vpav1.UpdateMode]feature{
		vpav1.UpdateModeInPlaceOrRecreate: {since: 4, gate: gateInPlaceOrRecreate, ungated: 5},
		vpav1.UpdateModeInPlace:           {since: 7, gate: gateInPlace},
	}
)

// capabilities describes the VPA installation that a config is for.
type capabilities struct {
	minor int
	gates []gate
}

var versionSyntax = regexp.MustCompile(`^v?1\.([0-9]{1,3})(\.[0-9]+)?$`)

func newCapabilities(version numberText, gates []gate) (capabilities, error) {
	c := capabilities{newestMinor, gates}
	if version == "" {
		return c, nil
	}
	match := versionSyntax.FindStringSubmatch(string(version))
	if match == nil {
		return c, fmt.Errorf("%.40q is not a VPA release from 1.0 on; write it like \"1.%d\"", version, newestMinor)
	}
	c.minor, _ = strconv.Atoi(match[1])
	return c, nil
}

// lacks says why the cluster cannot use a feature, or returns "" if it can.
func (c capabilities) lacks(f feature) string {
	switch {
	case c.minor < f.since:
		return fmt.Sprintf("needs VPA 1.%d, and vpaVersion is 1.%d; "+
			"do without it, or upgrade VPA and raise vpaVersion", f.since, c.minor)
	case f.gate == "", f.ungated != 0 && c.minor >= f.ungated, slices.Contains(c.gates, f.gate):
		return ""
	}
	return fmt.Sprintf("needs VPA's feature gate %s; turn it on in the cluster and add it to featureGates", f.gate)
}

// serves reports whether the release has VerticalPodAutoscalers in an apiVersion.
func (c capabilities) serves(apiVersion string) bool {
	const lastWithBeta = 2
	return apiVersion == vpav1.SchemeGroupVersion.String() ||
		apiVersion == vpav1.SchemeGroupVersion.Group+"/v1beta2" && c.minor <= lastWithBeta
}
