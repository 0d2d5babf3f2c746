package fn

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/profiles"
)

const hashLength = 8

// name returns the VPA's name: the one given, or else the template's.
func (t *tree) name(w *workload, profile *profiles.Profile, given string) string {
	const rule = "use lower-case letters, digits, dashes and dots"
	if given != "" {
		// A name that is given belongs to an existing VPA, so it stays if it fits at all.
		longestContainer := 1
		if w.Template != nil {
			for _, container := range w.Template.Containers {
				longestContainer = max(longestContainer, min(len(container.Name), validation.DNS1123LabelMaxLength))
			}
		}
		name := shorten(given, longestContainer)
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			w.fail(w.AnnotationPosition(keys.Name), "%s: %.100q is not a valid name; %s", keys.Name, given, rule)
		}
		return name
	}
	name, err := profile.VPAName(t.subject(w.Object))
	if err != nil {
		w.fail(w.Position, "nameTemplate: %v", err)
		return ""
	}
	// Room is left for any container, so that adding one never renames the VPA.
	switch name = shorten(name, validation.DNS1123LabelMaxLength); {
	case len(validation.IsDNS1123Subdomain(name)) == 0:
	case len(validation.IsDNS1123Subdomain(w.Name)) > 0:
		w.fail(w.Position, "its own name is not a valid name; %s", rule)
	default:
		w.fail(w.Position, "nameTemplate gives %.100q, which is not a valid name; %s, or pass it through dnsLabel", name, rule)
	}
	return name
}

// shorten makes "<name>-<container>", which names a checkpoint, fit an object's name.
func shorten(name string, containerLength int) string {
	room := validation.DNS1123SubdomainMaxLength - len("-") - containerLength
	if len(name) <= room {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return strings.TrimRight(name[:room-len("-")-hashLength], "-.") + "-" + hex.EncodeToString(sum[:])[:hashLength]
}
