package inventory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/version"
)

// parentPatch is a merge patch of the parent. A nil annotation removes it.
type parentPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Data       map[string]string `json:"data,omitempty"`
	BinaryData map[string][]byte `json:"binaryData,omitempty"`
}

func annotate(annotations map[string]*string) (patch parentPatch) {
	patch.Metadata.Annotations = annotations
	return patch
}

// at makes the patch apply to that version of the parent only.
func (p parentPatch) at(parent *corev1.ConfigMap) parentPatch {
	p.Metadata.ResourceVersion = parent.ResourceVersion
	return p
}

// contents returns the parent's part of a record, and the parts for its shards.
func (s *Store) contents(record vpa.Record) (parentPatch, [][]byte, error) {
	packed, err := encodeRecord(record)
	if err != nil {
		return parentPatch{}, nil, err
	}
	parts := slices.Collect(slices.Chunk(packed, s.shardBytes))
	patch := annotate(map[string]*string{
		toolingAnnotation:    new(keys.FieldManager + "/" + version.String()),
		kindsAnnotation:      new(kube.VPAKind.String()),
		namespacesAnnotation: s.otherNamespaces(record),
	})
	patch.Data = map[string]string{
		formatKey: strconv.Itoa(formatVersion),
		digestKey: digestOf(packed),
		shardsKey: strconv.Itoa(len(parts) - 1),
	}
	patch.BinaryData = map[string][]byte{recordKey: parts[0]}
	return patch, parts[1:], nil
}

// otherNamespaces is a hint for other ApplySet tools. It is left out if annotations have no room for it.
func (s *Store) otherNamespaces(record vpa.Record) *string {
	const room = 200 << 10
	namespaces := map[string]bool{}
	for key := range record {
		namespaces[key.Namespace] = true
	}
	delete(namespaces, s.Namespace)
	list := strings.Join(slices.Sorted(maps.Keys(namespaces)), ",")
	if list == "" || len(list) > room {
		return nil
	}
	return &list
}

// create makes an empty inventory that is locked from the start.
func (s *Store) create(ctx context.Context, writer Writer) (*corev1.ConfigMap, error) {
	empty, _, err := s.contents(nil)
	if err != nil {
		return nil, err
	}
	parent := corev1.ConfigMap{TypeMeta: configMapType, Data: empty.Data, BinaryData: empty.BinaryData}
	parent.Name = s.Name
	parent.Labels = map[string]string{idLabel: s.ID}
	parent.Annotations = map[string]string{}
	parent.Data[writerKey] = string(writer)
	maps.Copy(empty.Metadata.Annotations, s.holding().Metadata.Annotations)
	for key, value := range empty.Metadata.Annotations {
		if value != nil {
			parent.Annotations[key] = *value
		}
	}
	return cluster.Create[corev1.ConfigMap](ctx, s.client, s.address(), parent, cluster.ForReal)
}

// Write replaces the record, unless it says the same already.
func (l *Lock) Write(ctx context.Context, record vpa.Record) error {
	if record.Equal(l.record) {
		return nil
	}
	patch, shards, err := l.store.contents(record)
	if err != nil {
		return err
	}
	l.needsSweep = l.needsSweep || len(shards) > 0 || l.current().Data[shardsKey] != "0"
	gated := cluster.WithGate(ctx, l.CheckFresh)
	if err := l.store.writeShards(gated, l.current(), patch.Data[digestKey], shards); err != nil {
		return fmt.Errorf("writing %s: %w", l.store, err)
	}
	if err := l.patch(ctx, patch); err != nil {
		return err
	}
	l.record = record
	l.store.decoded.Store(&digested{patch.Data[digestKey], record})
	return nil
}
