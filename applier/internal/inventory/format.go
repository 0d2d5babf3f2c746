// Package inventory keeps the record of which VPAs are ours, in a ConfigMap, and the lock on it.
package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
)

// formatVersion is the format that is written. Every earlier one must stay readable.
const formatVersion = 1

// maxRecordBytes bounds what a damaged record can expand to.
const maxRecordBytes = 1 << 30

// storedRecord is format 1, before compression.
type storedRecord struct {
	VPAs []storedEntry `json:"vpas"`
}

type storedEntry struct {
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Spec        json.RawMessage   `json:"spec"`
	Prune       bool              `json:"prune,omitempty"`
	Defaults    vpa.Defaults      `json:"defaults,omitempty"`
}

func encodeRecord(r vpa.Record) ([]byte, error) {
	stored := storedRecord{VPAs: make([]storedEntry, 0, len(r))}
	for _, key := range r.Keys() {
		entry := r[key]
		stored.VPAs = append(stored.VPAs, storedEntry{
			Namespace:   entry.VPA.Namespace,
			Name:        entry.VPA.Name,
			Labels:      entry.VPA.Labels,
			Annotations: entry.VPA.Annotations,
			Spec:        entry.VPA.Spec,
			Prune:       entry.Prune,
			Defaults:    entry.Defaults,
		})
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(stored), zipper.Close()); err != nil {
		return nil, fmt.Errorf("encoding the inventory: %w", err)
	}
	return packed.Bytes(), nil
}

func decodeRecord(packed []byte) (vpa.Record, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(unzipper, maxRecordBytes))
	if err != nil {
		return nil, err
	}
	var stored storedRecord
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, err
	}
	record := make(vpa.Record, len(stored.VPAs))
	for _, e := range stored.VPAs {
		if e.Namespace == "" || e.Name == "" {
			return nil, errors.New("an entry has no namespace or no name")
		}
		meta := metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name, Labels: e.Labels, Annotations: e.Annotations}
		v := vpa.New(meta, e.Spec)
		if v.Mode == "" && !bytes.Contains(e.Spec, []byte(`"updatePolicy":{`)) {
			// Format 1 allows an entry with no updatePolicy. VPA's webhook fills it in, which is no drift.
			v = vpa.New(meta, vpa.SpecWithMode(e.Spec, vpa.ModeRecreate))
		}
		record[v.Key()] = vpa.Entry{VPA: v, Prune: e.Prune, Defaults: e.Defaults}
	}
	return record, nil
}
