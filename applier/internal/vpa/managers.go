package vpa

import (
	"strings"
	"unique"

	"github.com/vpagen/vpagen/internal/kube/keys"
)

// autovpaManager is the field manager of the autovpa operator.
const autovpaManager = "autovpa"

// Managers says who wrote a live VPA's labels and annotations.
type Managers struct {
	// IncludeUs is true if any field at all was last written by us.
	IncludeUs                 bool
	OurLabels, OurAnnotations []string
	AutovpaLabels             []string
}

type managedFields struct {
	Manager string `json:"manager"`
	Fields  struct {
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
	for _, entry := range entries {
		switch metadata := entry.Fields.Metadata; entry.Manager {
		case keys.FieldManager:
			m.IncludeUs = true
			m.OurLabels, m.OurAnnotations = metadata.Labels.appendKeys(m.OurLabels), metadata.Annotations.appendKeys(m.OurAnnotations)
		case autovpaManager:
			m.AutovpaLabels = metadata.Labels.appendKeys(m.AutovpaLabels)
		}
	}
	return m
}
