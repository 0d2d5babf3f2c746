package fn

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
)

const (
	hashLength = 8
	nameAdvice = "use lower-case letters, digits, dashes and dots"
)

// vpaName returns the VPA's name: the one given, or else the template's.
func (r *renderer) vpaName(w *workload, profile *profiles.Profile, given string) string {
	if given != "" {
		return givenName(w, given)
	}
	view := r.configView(w.Object)
	view.Name = w.RunsAs().Name
	name, err := profile.VPAName(view)
	if err != nil {
		w.fail(w.Position, "nameTemplate: %v", err)
		return ""
	}
	// Room is left for any container, so that adding one never renames the VPA.
	name = shorten(name, validation.DNS1123LabelMaxLength)
	switch {
	case isValidName(name):
	case !isValidName(w.Name):
		w.fail(w.Position, "its own name is not a valid name; %s", nameAdvice)
	default:
		w.fail(w.Position, "nameTemplate gives %.100q, which is not a valid name; %s, or pass it through dnsLabel",
			name, nameAdvice)
	}
	return name
}

// givenName validates a name that the user chose. Such a name belongs to an existing VPA,
// so it is shortened only if the workload's present containers do not fit beside it.
func givenName(w *workload, given string) string {
	longestContainer := 1
	if w.Template != nil {
		for _, container := range w.Template.Containers {
			longestContainer = max(longestContainer, min(len(container.Name), validation.DNS1123LabelMaxLength))
		}
	}
	name := shorten(given, longestContainer)
	if !isValidName(name) {
		w.fail(w.AnnotationPosition(keys.Name), "%s: %.100q is not a valid name; %s", keys.Name, given, nameAdvice)
	}
	return name
}

func isValidName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// shorten makes "<name>-<container>", which names a checkpoint, fit an object's name.
func shorten(name string, containerLength int) string {
	room := validation.DNS1123SubdomainMaxLength - len("-") - containerLength
	if len(name) <= room {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return strings.TrimRight(name[:room-len("-")-hashLength], "-.") + "-" + hex.EncodeToString(sum[:])[:hashLength]
}
