package source

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/vpagen/vpagen/internal/kube/manifest"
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
	secrets        secrets

	memos   sync.Map
	scratch struct {
		sync.Once
		folder string
		err    error
	}
}

// Within returns a run that reads nothing outside a Canonical folder. It takes absolute paths.
func (r *Run) Within(root string) *Run {
	confined := *r
	confined.Roots, confined.showFrom = []string{root}, Canonical(".")
	return &confined
}

// Anywhere undoes Within.
func (r *Run) Anywhere() *Run {
	free := *r
	free.Roots = nil
	return &free
}

// Once makes a value only once in a run, however many builds ask for it at a time.
func Once[T any](r *Run, key string, build func() (T, error)) (T, error) {
	memo, _ := r.memos.LoadOrStore(key, sync.OnceValues(build))
	return memo.(func() (T, error))()
}

// TempDir returns a new Canonical folder that only this user can read. It is removed when the run ends.
func (r *Run) TempDir() (string, error) {
	r.scratch.Do(func() { r.scratch.folder, r.scratch.err = os.MkdirTemp("", "vpagen-") })
	if r.scratch.err != nil {
		return "", fmt.Errorf("%w; set TMPDIR to a folder that can be written", r.scratch.err)
	}
	return os.MkdirTemp(Canonical(r.scratch.folder), "")
}

func (r *Run) end() {
	if r.scratch.folder != "" {
		_ = os.RemoveAll(r.scratch.folder) // the system clears what is left
	}
}

// IsSetAside reports whether a file that was found under a folder is that folder's config, or the run's own config or output.
func (r *Run) IsSetAside(folder, path string) bool {
	return path == filepath.Join(folder, ConfigFile) || r.IsOutput(path) || r.config != "" && Canonical(path) == r.config
}

// IsOutput reports whether the run will write a file.
func (r *Run) IsOutput(path string) bool {
	return r.output != "" && Canonical(r.Shown(path)) == r.output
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
