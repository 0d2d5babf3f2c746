package vpa

import (
	"slices"
	"strings"
	"unique"

	"github.com/vpagen/vpagen/internal/kube/keys"
)

// autovpaManager is the field manager of the autovpa operator.
const autovpaManager = "autovpa"

// Managers says who wrote a live VPA.
type Managers struct {
	// IncludeUs is true if any field at all was last written by us.
	IncludeUs                 bool
	OurLabels, OurAnnotations []string
	AutovpaLabels             []string
	// Others has the other managers of anything but the status, the one that wrote last first.
	Others []string
	// OthersOwnMode is true if one of them has set the update mode, alone or along with us.
	OthersOwnMode bool
	// OthersApply is true if one of them uses server-side apply.
	OthersApply bool
}

type managedFields struct {
	Manager     string `json:"manager"`
	Operation   string `json:"operation"`
	Subresource string `json:"subresource"`
	// Time is in UTC, so it sorts as text.
	Time   string `json:"time"`
	Fields struct {
		Spec struct {
			UpdatePolicy fieldSet `json:"f:updatePolicy"`
		} `json:"f:spec"`
		Metadata struct {
			Labels      fieldSet `json:"f:labels"`
			Annotations fieldSet `json:"f:annotations"`
		} `json:"f:metadata"`
	} `json:"fieldsV1"`
}

type fieldSet map[string]struct{}

func (s fieldSet) appendKeys(keys []string) []string {
	for field := range s {
		if key, isField := strings.CutPrefix(field, "f:"); isField {
			keys = append(keys, unique.Make(key).Value()) // every VPA has the same few
		}
	}
	return keys
}

func readManagers(entries []managedFields) (m Managers) {
	slices.SortStableFunc(entries, func(a, b managedFields) int { return strings.Compare(b.Time, a.Time) })
	for _, entry := range entries {
		if entry.Subresource == "" && !strings.HasPrefix(entry.Manager, keys.FieldManager) {
			_, ownsMode := entry.Fields.Spec.UpdatePolicy["f:updateMode"]
			m.Others = append(m.Others, unique.Make(entry.Manager).Value())
			m.OthersOwnMode = m.OthersOwnMode || ownsMode
			m.OthersApply = m.OthersApply || entry.Operation == "Apply"
		}
		switch metadata := entry.Fields.Metadata; entry.Manager {
		case keys.FieldManager:
			m.IncludeUs = true
			m.OurLabels = metadata.Labels.appendKeys(m.OurLabels)
			m.OurAnnotations = metadata.Annotations.appendKeys(m.OurAnnotations)
		case autovpaManager:
			m.AutovpaLabels = metadata.Labels.appendKeys(m.AutovpaLabels)
		}
	}
	return m
}
