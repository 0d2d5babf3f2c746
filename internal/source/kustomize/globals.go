package kustomize

import (
	"errors"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// Builds run in parallel, although kustomize has two kinds of global state:
//
//   - It parses its built-in OpenAPI schema on the first strategic merge, into maps that other builds read with no
//     lock. So a build that may merge has it parsed first, under the write lock. Parsing costs as much as a small
//     build, so the others go without.
//   - The openapi field changes that schema for the rest of the process. So such a build runs alone, and the schema is
//     reset before and after it. The crds and configurations fields change nothing outside their build.

// schema guards kustomize's global OpenAPI schema. A build that uses the built-in schema holds the read lock.
var schema struct {
	sync.RWMutex
	parsed bool
}

// errCustomSchema stops a build that shares the schema and turns out to set its own. Build starts it again, alone.
var errCustomSchema = errors.New("the kustomization has its own OpenAPI schema")

// A schemaLock is one build's hold on the schema.
type schemaLock struct {
	// exclusive is true for a build that sets its own schema.
	exclusive bool
	// merges is true for a build that may apply a strategic merge patch, and so needs the built-in schema parsed.
	merges bool
	// refused is true once errCustomSchema was returned, since kustomize does not pass that error on.
	refused bool
}

func (l *schemaLock) acquire() {
	if l.exclusive {
		schema.Lock()
		openapi.ResetOpenAPI()
		schema.parsed = false
		return
	}
	schema.RLock()
	// A loop, since an exclusive build may reset the schema between the two locks.
	for l.merges && !schema.parsed {
		schema.RUnlock()
		parseBuiltinSchema()
		schema.RLock()
	}
}

func (l *schemaLock) release() {
	if l.exclusive {
		openapi.ResetOpenAPI()
		schema.Unlock()
		return
	}
	schema.RUnlock()
}

// yield releases a shared lock while wait runs, so that an idle build holds up no other. An exclusive lock is kept,
// or the build would lose its schema.
func (l *schemaLock) yield(wait func()) {
	if !l.exclusive {
		l.release()
		defer l.acquire()
	}
	wait()
}

// requireParsed has the built-in schema parsed for a build that holds the lock. It may release the lock meanwhile.
func (l *schemaLock) requireParsed() {
	l.merges = true
	if !l.exclusive && !schema.parsed {
		l.release()
		l.acquire()
	}
}

// parsing lets only one build queue for the write lock. A second would wait for the whole of the first one's build.
var parsing sync.Mutex

func parseBuiltinSchema() {
	parsing.Lock()
	defer parsing.Unlock()
	schema.RLock()
	parsed := schema.parsed
	schema.RUnlock()
	if parsed {
		return
	}
	schema.Lock()
	defer schema.Unlock()
	openapi.Schema()
	schema.parsed = true
}

// guardGlobals makes it safe for kustomize to load a kustomization, as the top of this file describes.
func (d *disk) guardGlobals(text []byte) error {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return nil //nolint:nilerr // kustomize refuses it too, in its own words.
	}
	if len(k.OpenAPI) > 0 && !d.lock.exclusive {
		d.lock.refused = true
		return errCustomSchema
	}
	if slices.ContainsFunc(entriesOf(&k), entry.mayMerge) {
		d.lock.requireParsed()
	}
	return nil
}

// mayMerge reports whether the entry may be, or configure, a strategic merge patch.
func (e entry) mayMerge() bool { return e.role == asPatch || e.role == asPluginConfig }
