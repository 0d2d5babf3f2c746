package source

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/memory"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A Session is what several loads share: downloads, renders, builds and temporary files. Its loads must have the same
// drafts, mirrors and outputs. It is safe for concurrent use.
type Session struct {
	scope
	secrets *secret.Set
	copies  copies
	cache   sync.Map
}

// NewSession starts a session, which adds to secrets the values that its builds take from Secrets.
func NewSession(ctx context.Context, secrets *secret.Set) *Session {
	s := &Session{secrets: cmp.Or(secrets, &secret.Set{})}
	s.ctx, s.cancel = memory.Watch(ctx)
	return s
}

// Run is what builders share during one Load. It is safe for concurrent use.
type Run struct {
	Disk
	*Session
	*settings
	// Offline allows only mirrors and the cache.
	Offline bool
	// destination names the cluster that the build at hand deploys to.
	destination string
}

// settings are the same for all the builds of a load.
type settings struct {
	*view
	reader  manifest.Reader
	mirrors Mirrors
	// start is the first path, from which the checkout is looked for.
	start string
	// namespace is where an expansion deploys what names none.
	namespace string
	// config and outputs are the run's own Canonical files.
	config  string
	outputs map[string]bool
}

// Within returns a run that reads nothing outside a Canonical folder. It takes absolute paths.
func (r *Run) Within(root string) *Run {
	confined := *r
	confined.Roots, confined.Filter = []string{root}, nil
	confined.displayRoot = Canonical(".")
	return &confined
}

// Absolute returns a run that takes absolute paths, and shows them from the current folder.
func (r *Run) Absolute() *Run {
	own := *r
	own.displayRoot = Canonical(".")
	return &own
}

// Also returns a run that may read one more Canonical folder.
func (r *Run) Also(root string) *Run {
	wider := *r
	if len(r.Roots) > 0 {
		wider.Roots = append(slices.Clone(r.Roots), root)
	}
	return &wider
}

// Anywhere undoes Within.
func (r *Run) Anywhere() *Run {
	free := *r
	free.Roots, free.Filter = nil, nil
	return &free
}

// To returns a run for a build that deploys to a cluster. With no name, that stays the same.
func (r *Run) To(cluster string) *Run {
	moved := *r
	moved.destination = cmp.Or(cluster, r.destination)
	return &moved
}

// Once makes a value only once in a session, however many builds ask for it at a time.
func Once[T any](r *Run, key string, build func() (T, error)) (T, error) {
	cached, _ := r.cache.LoadOrStore(key, sync.OnceValues(build))
	return cached.(func() (T, error))()
}

// IsConfigOrOutput reports whether a file that was found under a folder is that folder's config, or the run's own
// config or output.
func (r *Run) IsConfigOrOutput(folder, path string) bool {
	isRunConfig := r.config != "" && Canonical(path) == r.config
	return isRunConfig || path == filepath.Join(folder, ConfigFile) || r.IsOutput(path)
}

// IsOutput reports whether the run may write a file.
func (r *Run) IsOutput(path string) bool {
	return len(r.outputs) > 0 && r.outputs[Canonical(r.DisplayPath(path))]
}

// WillCreate reports whether a folder is missing only because the run has yet to write an output there.
func (r *Run) WillCreate(folder string) bool {
	if len(r.outputs) == 0 || r.Has(folder) || r.LeavesOut(folder) {
		return false
	}
	folder = Canonical(folder)
	for output := range r.outputs {
		if output == folder || strings.HasPrefix(output, folder+string(filepath.Separator)) {
			return true
		}
	}
	return false
}

// Parse reads the objects in a text, which findings will call name.
func (r *Run) Parse(name string, data []byte) ([]*manifest.Document, error) {
	if err := yaml.CheckInputSize(name, int(r.parsed.Add(int64(len(data))))); err != nil {
		return nil, err
	}
	return r.reader.Read(name, data)
}

// ParseStored is Parse for what the cache has.
func (r *Run) ParseStored(name string, stored manifest.Stored) ([]*manifest.Document, error) {
	if err := yaml.CheckInputSize(name, int(r.parsed.Add(int64(stored.Size())))); err != nil {
		return nil, err
	}
	return r.reader.ReadStored(name, stored)
}

// ReadNamed reads a file that the user named, which may be a pipe. Under Roots the user is a tenant, so pipes are
// still refused.
func (r *Run) ReadNamed(path string) ([]byte, error) {
	if len(r.Roots) > 0 {
		return r.ReadFile(path)
	}
	// A load may start over, and a pipe can be read only once.
	return Once(r, "named "+path, func() ([]byte, error) { return r.read(path) })
}

// WithRun calls work with a new run, for use after a Load, and then removes its temporary files.
func WithRun(ctx context.Context, work func(*Run)) {
	session := NewSession(ctx, nil)
	defer session.Close()
	work(Loader{Session: session}.newRun(nil))
}
