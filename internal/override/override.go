// Package override words the Origin of an fn.Setting that departs from its profile, and reads that wording back.
// Setting is part of the released API, so it cannot gain a field for the cause.
package override

import "strings"

// Cause is what made a setting depart from its profile.
type Cause int

// The causes. None is for a setting of the profile itself, or one of VPA's defaults.
const (
	None Cause = iota
	Annotation
	Scaler
)

const (
	annotationPrefix = "annotation "
	scalerPrefix     = "narrowed for "
)

// ByAnnotation returns the origin of a setting that an annotation changed.
func ByAnnotation(key string) string { return annotationPrefix + key }

// ByScaler returns the origin of a setting that was narrowed to avoid an HPA or a ScaledObject.
func ByScaler(kind, name string) string { return scalerPrefix + kind + " " + name }

// CauseOf returns the cause behind a setting's origin.
func CauseOf(origin string) Cause {
	switch {
	case strings.HasPrefix(origin, annotationPrefix):
		return Annotation
	case strings.HasPrefix(origin, scalerPrefix):
		return Scaler
	}
	return None
}
