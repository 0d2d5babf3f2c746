// Package immutable recognises an update that failed because a field cannot change, and replaces the object safely.
package immutable

import (
	"errors"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// wordings matches how CEL rules, admission policies and webhooks say that a field cannot change.
var wordings = regexp.MustCompile(`(?i)\b(is|are)\s+immutable\b|` +
	`\bimmutable\s+(field|value|propert|attribute)|` +
	`\bself\s*==\s*oldSelf\b|` +
	`\b(cannot|can't|may\s+not|must\s+not)\s+be\s+(changed|modified)\b`)

// IsError is applier.IsImmutableError, which documents it.
func IsError(err error) bool {
	switch {
	case err == nil, apierrors.IsNotFound(err):
		return false
	case apierrors.IsConflict(err):
		return true
	}
	var status apierrors.APIStatus
	if apierrors.IsInvalid(err) && errors.As(err, &status) && status.Status().Details != nil {
		causes := status.Status().Details.Causes
		allTyped := len(causes) > 0
		for _, cause := range causes {
			switch cause.Type {
			case metav1.CauseTypeForbidden, metav1.CauseTypeFieldValueInvalid:
			case "":
				allTyped = false
			default:
				return false
			}
		}
		if allTyped {
			return true
		}
	}
	return wordings.MatchString(err.Error())
}
