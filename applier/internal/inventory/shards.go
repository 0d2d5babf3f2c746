package inventory

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/cluster"
)

// shardBytes leaves room for metadata in the 1 MiB that a ConfigMap holds.
const shardBytes = 512 << 10

// A record's first part is in the parent, and the rest in shards. Shards are
// named for the record's digest and never changed, so the one write of the
// parent switches from the whole old record to the whole new one.
func (s *Store) shardPrefix(digest string) string {
	return fmt.Sprintf("%s-%.16s-", s.Name, digest)
}

func (s *Store) readPacked(ctx context.Context, parent *corev1.ConfigMap) ([]byte, error) {
	shards, err := strconv.Atoi(parent.Data[shardsKey])
	if err != nil {
		return nil, s.damaged("its count of shards is unreadable")
	}
	packed := slices.Clone(parent.BinaryData[recordKey])
	for i := 1; i <= shards; i++ {
		name := s.shardPrefix(parent.Data[digestKey]) + strconv.Itoa(i)
		shard, err := cluster.Find[corev1.ConfigMap](ctx, s.client, cluster.ConfigMaps.At(s.Namespace, name))
		if err != nil {
			return nil, err
		}
		if shard == nil {
			return nil, s.damaged("its shard " + name + " is missing")
		}
		packed = append(packed, shard.BinaryData[recordKey]...)
	}
	return packed, nil
}

func (s *Store) writeShards(ctx context.Context, parent *corev1.ConfigMap, digest string, parts [][]byte) error {
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: parent.Name, UID: parent.UID}
	for i, part := range parts {
		shard := corev1.ConfigMap{
			TypeMeta: configMapType,
			ObjectMeta: metav1.ObjectMeta{
				Name:            s.shardPrefix(digest) + strconv.Itoa(i+1),
				Namespace:       s.Namespace,
				Labels:          map[string]string{shardLabel: s.ID},
				OwnerReferences: []metav1.OwnerReference{owner},
			},
			BinaryData: map[string][]byte{recordKey: part},
		}
		// Apply rather than create, so that a shard left by a deleted inventory is overwritten and owned again.
		at := cluster.ConfigMaps.At(s.Namespace, shard.Name)
		_, err := cluster.Apply[metav1.PartialObjectMetadata](ctx, s.client, at, shard, cluster.ForReal)
		if err != nil {
			return err
		}
	}
	return nil
}

// sweep deletes the shards of every record but the present one.
func (l *Lock) sweep(ctx context.Context) error {
	s := l.store
	in := cluster.ConfigMaps.In(s.Namespace)
	shards, err := cluster.List[metav1.PartialObjectMetadata](ctx, s.client, in, shardLabel+"="+s.ID)
	if err != nil || len(shards) == 0 {
		return err
	}
	// Holding the lock after the list proves that none of these shards is a later run's.
	// It also refreshes the parent, in case a write that seemed to fail was stored.
	if err := l.Confirm(ctx); err != nil {
		return err
	}
	ctx = cluster.WithGate(ctx, l.CheckFresh)
	inUse := s.shardPrefix(l.current().Data[digestKey])
	for _, shard := range shards {
		if !strings.HasPrefix(shard.Name, s.Name+"-") || strings.HasPrefix(shard.Name, inUse) {
			continue
		}
		_, err := s.client.Delete(ctx, cluster.ConfigMaps.At(s.Namespace, shard.Name), &shard, cluster.ForReal)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
