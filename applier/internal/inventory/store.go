package inventory

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// The parent ConfigMap's labels, annotations and keys.
const (
	idLabel              = keys.ApplySetPrefix + "id"
	toolingAnnotation    = keys.ApplySetPrefix + "tooling"
	kindsAnnotation      = keys.ApplySetPrefix + "contains-group-kinds"
	namespacesAnnotation = keys.ApplySetPrefix + "additional-namespaces"
	shardLabel           = keys.Prefix + "shard-of"

	formatKey = "format"
	writerKey = "writer"
	digestKey = "sha256"
	shardsKey = "shards"
	recordKey = "record.json.gz"
)

// Writer says what maintains an inventory: apply or a live watcher. Each refuses the other's inventory.
type Writer string

// The writers.
const (
	Applied Writer = "applied"
	Live    Writer = "live"
)

// ErrDamaged marks the error for an inventory whose record cannot be trusted.
var ErrDamaged = errors.New("is damaged")

// Store reads and writes one inventory.
type Store struct {
	Namespace, Name string
	// ID is the ApplySet's, which members carry. It follows from the name, so it cannot be lost.
	ID string

	client     *cluster.Client
	shardBytes int
	// holder names this process in the lock.
	holder string
	// decoded caches the last record, so that a watcher does not decode it again.
	decoded atomic.Pointer[digested]
}

type digested struct {
	digest string
	record vpa.Record
}

// NewStore returns the store of the inventory with that name.
func NewStore(client *cluster.Client, namespace, name string) (*Store, error) {
	if err := cmp.Or(kube.CheckInventoryName(name), kube.CheckNamespaceName(namespace)); err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(name + "." + namespace + ".ConfigMap."))
	host, _ := os.Hostname() // only a hint for whoever waits for the lock
	return &Store{
		Namespace:  namespace,
		Name:       name,
		ID:         "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1",
		client:     client,
		shardBytes: shardBytes,
		holder:     host + "_" + strings.ToLower(rand.Text()[:12]),
	}, nil
}

func (s *Store) String() string { return "inventory " + s.Namespace + "/" + s.Name }

func (s *Store) address() cluster.Address { return cluster.ConfigMaps.At(s.Namespace, s.Name) }

// State is an inventory at one moment. Its record must not be changed.
type State struct {
	Record vpa.Record
	Writer Writer
	// parent is nil when the inventory does not exist.
	parent *corev1.ConfigMap
}

// Exists reports whether the inventory was ever written.
func (st *State) Exists() bool { return st.parent != nil }

// Reference points at the inventory's ConfigMap, for an event. It has no UID if the inventory does not exist.
func (s *Store) Reference(state *State) corev1.ObjectReference {
	ref := corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.Namespace, Name: s.Name}
	if state.Exists() {
		ref.UID = state.parent.UID
	}
	return ref
}

// Read returns the inventory's present state.
func (s *Store) Read(ctx context.Context) (*State, error) {
	for {
		parent, err := cluster.Find[corev1.ConfigMap](ctx, s.client, s.address())
		if err != nil || parent == nil {
			return &State{}, err
		}
		state, err := s.open(ctx, parent)
		// A writer may have replaced the shards since the parent was read.
		if errors.Is(err, ErrDamaged) {
			if current, err := s.IsCurrent(ctx, &State{parent: parent}); err == nil && !current {
				continue
			}
		}
		return state, err
	}
}

// IsCurrent asks the server whether the inventory is still as it was read.
func (s *Store) IsCurrent(ctx context.Context, state *State) (bool, error) {
	now, err := cluster.Find[metav1.PartialObjectMetadata](ctx, s.client, s.address())
	if err != nil || now == nil || state.parent == nil {
		return now == nil && state.parent == nil, err
	}
	return now.ResourceVersion == state.parent.ResourceVersion, nil
}

func (s *Store) open(ctx context.Context, parent *corev1.ConfigMap) (*State, error) {
	if err := s.checkParent(parent); err != nil {
		return nil, err
	}
	state := &State{Writer: Writer(parent.Data[writerKey]), parent: parent}
	packed, err := s.readPacked(ctx, parent)
	if err != nil {
		return nil, err
	}
	digest := digestOf(packed)
	if digest != parent.Data[digestKey] {
		return nil, s.damaged("its record does not match its checksum")
	}
	if known := s.decoded.Load(); known != nil && known.digest == digest {
		state.Record = known.record
		return state, nil
	}
	if state.Record, err = decodeRecord(packed); err != nil {
		return nil, s.damaged(err.Error())
	}
	s.decoded.Store(&digested{digest, state.Record})
	return state, nil
}

func (s *Store) checkParent(parent *corev1.ConfigMap) error {
	tool, _, _ := strings.Cut(parent.Annotations[toolingAnnotation], "/")
	version, err := strconv.Atoi(parent.Data[formatKey])
	switch writer := Writer(parent.Data[writerKey]); {
	case tool == "" && parent.Labels[idLabel] == "" && parent.BinaryData[recordKey] == nil:
		return fmt.Errorf("ConfigMap %s/%s exists and is no inventory; choose another name with --inventory",
			s.Namespace, s.Name)
	case tool != "" && tool != keys.FieldManager:
		return fmt.Errorf("ConfigMap %s/%s is an ApplySet of %s; choose another name with --inventory",
			s.Namespace, s.Name, tool)
	case err == nil && version > formatVersion:
		return fmt.Errorf("%s has format %d, and this vpactl reads up to format %d; upgrade vpactl",
			s, version, formatVersion)
	case parent.Labels[idLabel] != s.ID:
		return s.damaged("its ID is not the one that its name gives, so it may be a copy")
	case err != nil || version < 1 || writer != Applied && writer != Live:
		return s.damaged("its format or its writer is unreadable")
	}
	return nil
}

func (s *Store) damaged(cause string) error {
	return fmt.Errorf("%s %w: %s; no VPA was touched. "+
		"To recover, run kubectl -n %s delete configmap %s, then apply again",
		s, ErrDamaged, cause, s.Namespace, s.Name)
}

// Require refuses an inventory that the other kind of writer keeps.
func (s *Store) Require(state *State, writer Writer) error {
	switch {
	case !state.Exists() || state.Writer == writer:
		return nil
	case state.Writer == Live:
		return fmt.Errorf("%s is kept by vpactl watch --live; use another name, "+
			"or stop that watcher, run vpactl delete --orphan, and apply with --adopt", s)
	}
	return fmt.Errorf("%s is kept by vpactl apply; use another name with --live, "+
		"or run vpactl delete --orphan, and watch with --adopt", s)
}

func digestOf(packed []byte) string {
	sum := sha256.Sum256(packed)
	return hex.EncodeToString(sum[:])
}

// Find returns the stores of the inventories in a namespace, or in all if that is empty.
func Find(ctx context.Context, client *cluster.Client, namespace string) (stores []*Store, err error) {
	parents, err := cluster.List[metav1.PartialObjectMetadata](ctx, client, cluster.ConfigMaps.In(namespace), idLabel)
	for _, parent := range parents {
		if strings.HasPrefix(parent.Annotations[toolingAnnotation], keys.FieldManager+"/") {
			if store, err := NewStore(client, parent.Namespace, parent.Name); err == nil {
				stores = append(stores, store)
			}
		}
	}
	return stores, err
}
