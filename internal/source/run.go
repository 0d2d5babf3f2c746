package source

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Run is what builders share during one Load. It is safe for concurrent use.
type Run struct {
	Disk
	*shared
	// Offline allows only mirrors and the cache.
	Offline bool
}

// shared is the part of a Run that its confined copies have in common.
type shared struct {
	reader  manifest.Reader
	mirrors Mirrors
	// start is the first path, from which the checkout is looked for.
	start string
	// namespace is where an expansion deploys what names none.
	namespace string
	// config and output are the run's own Canonical files, or empty.
	config, output string
	secrets        *secret.Set
	scope

	cache sync.Map
}

// Within returns a run that reads nothing outside a Canonical folder. It takes absolute paths.
func (r *Run) Within(root string) *Run {
	confined := *r
	confined.Roots = []string{root}
	confined.displayRoot = Canonical(".")
	return &confined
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
	free.Roots = nil
	return &free
}

// Once makes a value only once in a run, however many builds ask for it at a time.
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

// IsOutput reports whether the run will write a file.
func (r *Run) IsOutput(path string) bool {
	return r.output != "" && Canonical(r.DisplayPath(path)) == r.output
}

// WillCreate reports whether a folder is missing only because the run has yet to write its output there.
func (r *Run) WillCreate(folder string) bool {
	return r.output != "" && !r.Has(folder) && Contains(folder, r.output)
}

// Parse reads the objects in a text, which findings will call name.
func (r *Run) Parse(name string, data []byte) ([]*manifest.Document, error) {
	if err := yaml.CheckInputSize(name, int(r.parsed.Add(int64(len(data))))); err != nil {
		return nil, err
	}
	return r.reader.Read(name, data)
}

// WithRun calls work with a new run, for use after a Load, and then removes its temporary files.
func WithRun(ctx context.Context, work func(*Run)) {
	run := Loader{}.newRun(ctx, nil)
	defer run.close()
	work(run)
}
