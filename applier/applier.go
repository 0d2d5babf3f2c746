// Package applier applies rendered VPAs to a cluster, and prunes those that are no longer wanted.
//
// It deletes no VPA unless that is provably its own and provably unwanted, or
// provably replaceable. A run that has nothing to change writes nothing.
package applier

import (
	"time"

	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/applier/internal/immutable"
	"github.com/vpagen/vpagen/internal/cluster"
)

// Applier works on one cluster.
type Applier struct {
	client    *cluster.Client
	namespace string
}

// New returns an Applier. Inventories, and objects that have no namespace, go into the given one.
func New(config *rest.Config, namespace string) (*Applier, error) {
	client, err := cluster.New(config)
	if err != nil {
		return nil, err
	}
	return &Applier{client, namespace}, nil
}

// Recreate says which objects may be deleted and created again when an update is refused as immutable.
type Recreate string

// The values of Options.Recreate. Empty means RecreateVPAs.
const (
	// RecreateVPAs allows VPAs, and objects annotated with vpagen.dev/recreate: enabled.
	RecreateVPAs  Recreate = "vpas"
	RecreateAll   Recreate = "all"
	RecreateNever Recreate = "never"
)

// Options adjusts a run. Only Inventory is required.
type Options struct {
	// Inventory names the ConfigMap that records the VPAs. Two sources that share one prune each other's.
	Inventory string
	// DryRun makes every write a server-side dry run.
	DryRun bool
	// Adopt takes over existing VPAs of the same names.
	Adopt bool
	// NoPrune leaves unwanted VPAs recorded, for a later run to prune.
	NoPrune bool
	// AllowEmpty accepts an input with no objects, and a plan that empties the inventory.
	AllowEmpty bool
	// AllowMassPrune accepts a prune of more than 10 VPAs that is more than half the inventory.
	AllowMassPrune bool
	// MaxPrune, if set, refuses a plan that prunes more VPAs than that. Renames do not count.
	MaxPrune *int
	// All applies the input's other objects first.
	All      bool
	Recreate Recreate
	// Wait returns only when each VPA has a recommendation.
	Wait bool
	// Restart restarts the workloads whose Initial-mode VPA was created or changed, once that has a recommendation
	// with half a day of history behind it.
	Restart bool
	// Timeout bounds the wait for the lock, and that for recommendations. Zero means no bound.
	Timeout time.Duration

	// Progress, if set, is called with how many of the run's writes are done, one call at a time.
	// With All it counts the other objects first, and then starts again for the VPAs.
	Progress func(done, total int)
	// Waiting, if set, is called with what the run has begun to wait for.
	Waiting func(what string)
}

// IsImmutableError reports whether an update failed in a way that recreating the object might get past.
//
// In order: nil and NotFound are false. Conflict is true. Invalid is true when
// it has causes and all are FieldValueForbidden or FieldValueInvalid, and false
// when a cause has another type. Anything else is true when its message has a
// known wording of immutability. Wrapped errors count.
//
// A true result does not make deleting safe: the server rejects "memory: 1GB" just as it rejects
// a changed selector. Apply first checks, by a dry run, that the replacement is accepted.
func IsImmutableError(err error) bool { return immutable.IsError(err) }
