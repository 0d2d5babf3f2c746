package source

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Disk is the one way in which a run reads the user's files. It is safe for concurrent use.
type Disk struct {
	// Roots, if set, are the only folders that may be read, by any path or link. They are Canonical.
	Roots []string
	// Filter, if set, leaves out some of what is there.
	Filter *Filter
	drafts *overlay

	// parsed counts against yaml.MaxInputBytes. It is nil outside of a run.
	parsed *atomic.Int64
	// originals is nil outside of a run.
	originals *copies
	// displayRoot, if set, is the folder that DisplayPath makes paths relative to.
	// A confined run works with absolute paths.
	displayRoot string
}

// A Filter leaves out files and folders, as a host does that packs a tree.
type Filter struct {
	// Key is the same only for filters that leave out the same.
	Key       string
	LeavesOut func(path string) bool
}

// ErrLeftOut is the error for what a Filter leaves out. For its host, that does not exist.
var ErrLeftOut error = leftOut{}

type leftOut struct{}

func (leftOut) Is(target error) bool { return target == fs.ErrNotExist }
func (leftOut) Error() string {
	return "the source's artifact lacks it, by an ignore rule or a sparse checkout, or as it is a link"
}

// FilterKey tells apart the builds that see different files.
func (d *Disk) FilterKey() string { return cmp.Or(d.Filter, &Filter{}).Key }

// LeavesOut reports whether the Filter hides something that is there.
func (d *Disk) LeavesOut(path string) bool {
	_, err := d.Stat(path)
	return errors.Is(err, ErrLeftOut)
}

// DisplayPath returns what findings call a file.
func (d *Disk) DisplayPath(path string) string {
	if d.displayRoot == "" {
		return path
	}
	if original, isCopy := d.originals.nameOf(path); isCopy {
		return original
	}
	if relative, err := filepath.Rel(d.displayRoot, path); err == nil {
		return relative
	}
	return path
}

// copies has the names of the files and folders that are unpacked or fetched, by their paths.
type copies struct{ sync.Map }

func (c *copies) nameOf(path string) (string, bool) {
	for top := path; top != filepath.Dir(top); top = filepath.Dir(top) {
		if name, found := c.Load(top); found {
			return name.(string) + path[len(top):], true
		}
	}
	return "", false
}

// ErrEscapes refuses a path that leads out of the Disk's roots.
var ErrEscapes = errors.New("the path escapes the repository")

// Stat follows links. Outside the roots it returns ErrEscapes, so as not to reveal whether the file exists.
func (d *Disk) Stat(path string) (fs.FileInfo, error) {
	info, err := d.statOnDisk(path)
	switch drafted, found := d.drafts.entry(path); {
	case errors.Is(err, ErrEscapes):
		return nil, err
	case d.Filter != nil && (err == nil || drafted != nil) && d.Filter.LeavesOut(path):
		return nil, ErrLeftOut
	case !found:
		return info, err
	case drafted == nil:
		return nil, fs.ErrNotExist
	default:
		return drafted, nil
	}
}

func (d *Disk) statOnDisk(path string) (fs.FileInfo, error) {
	if len(d.Roots) == 0 {
		return os.Stat(path)
	}
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(path) {
		// filepath.Join would drop a "link/.." that opening the file follows.
		path = Canonical(".") + separator + path
	}
	for _, top := range d.Roots {
		if inside, found := strings.CutPrefix(path+separator, top+separator); found {
			return statIn(top, cmp.Or(strings.Trim(inside, separator), "."))
		}
	}
	return nil, ErrEscapes
}

func statIn(top, path string) (fs.FileInfo, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // it was only read
	info, err := root.Stat(path)
	// Package os does not export its error for an escape, but all the others are the system's.
	if _, fromSystem := errors.AsType[syscall.Errno](err); err != nil && !fromSystem {
		return nil, ErrEscapes
	}
	return info, err
}

// IsDir reports whether a path leads to a folder that may be read.
func (d *Disk) IsDir(path string) bool {
	info, err := d.Stat(path)
	return err == nil && info.IsDir()
}

// Has reports whether something is at a path. What is there but cannot be read counts, so that reading it says why.
func (d *Disk) Has(path string) bool {
	_, err := d.Stat(path)
	if _, deleted := d.drafts.entry(path); errors.Is(err, fs.ErrNotExist) && !deleted && !errors.Is(err, ErrLeftOut) {
		_, err = os.Lstat(path)
	}
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// ReadDir lists a folder, by name.
func (d *Disk) ReadDir(folder string) ([]fs.DirEntry, error) {
	if _, err := d.Stat(folder); err != nil {
		return nil, d.Unreadable(folder, err)
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // only drafts are in such a folder
		return nil, d.Unreadable(folder, err)
	}
	return slices.DeleteFunc(d.drafts.list(folder, entries), func(entry fs.DirEntry) bool {
		return d.Filter != nil && d.Filter.LeavesOut(filepath.Join(folder, entry.Name()))
	}), nil
}

// ReadFile reads a file that the user did not name. It refuses a pipe or a device, which might never end.
func (d *Disk) ReadFile(path string) ([]byte, error) {
	if info, err := d.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		at := finding.Position{File: d.DisplayPath(path)}
		return nil, finding.Errorf(at, "this is a pipe, a socket or a device, and not a file").
			WithFix("remove it, or name it on the command line")
	}
	return d.read(path)
}

func (d *Disk) read(path string) ([]byte, error) {
	if _, err := d.Stat(path); err != nil {
		return nil, d.Unreadable(path, err)
	}
	if draft, found := d.drafts.find(path); found {
		return draft, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, d.Unreadable(path, err)
	}
	defer file.Close()
	return yaml.ReadAll(file, d.DisplayPath(path), d.budget())
}

// Walk calls visit for everything below a folder, by name, except Git's own folder. It enters a folder if visit
// returns true for it, and follows no link.
func (d *Disk) Walk(top string, visit func(name string, entry fs.DirEntry) (enter bool)) error {
	var walk func(folder string) error
	walk = func(folder string) error {
		entries, err := d.ReadDir(filepath.Join(top, folder))
		for _, entry := range entries {
			name := filepath.ToSlash(filepath.Join(folder, entry.Name()))
			if entry.Name() != ".git" && visit(name, entry) && entry.IsDir() {
				err = errors.Join(err, walk(name))
			}
		}
		return err
	}
	return walk("")
}

func (d *Disk) budget() int {
	if d.parsed == nil {
		return yaml.MaxInputBytes
	}
	return yaml.MaxInputBytes - int(d.parsed.Load())
}

// Unreadable turns the error of a file operation into a finding.
func (d *Disk) Unreadable(path string, err error) error {
	problem := unreadable(path, err)
	problem.File = d.DisplayPath(path)
	return problem
}

func unreadable(path string, err error) finding.Finding {
	at := finding.Position{File: path}
	if errors.Is(err, ErrEscapes) {
		return finding.Errorf(at, "%v", err).WithFix("name a file in the repository")
	}
	if errors.Is(err, ErrLeftOut) {
		return finding.Errorf(at, "%v", err).WithFix("move it, or change those rules")
	}
	if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		return finding.Errorf(at, "this link leads to %s, which does not exist", target).
			WithFix("restore that, or remove the link")
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return finding.Errorf(at, "%v", err).WithFix("check the path")
}

// Canonical returns the one name of a file: absolute, and with no links. The file itself need not exist.
func Canonical(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	switch folder := filepath.Dir(path); {
	case err != nil && folder != path:
		return filepath.Join(Canonical(folder), filepath.Base(path))
	case filepath.IsAbs(resolved):
		return resolved
	}
	// filepath.Abs may start from a path with links, from which ".." would lead elsewhere.
	current, _ := syscall.Getwd()
	return filepath.Join(current, resolved)
}

// Contains reports whether path is folder, or lies under it.
func Contains(folder, path string) bool {
	relative, err := filepath.Rel(Canonical(folder), Canonical(path))
	return err == nil && filepath.IsLocal(relative)
}

// CachedCanonical returns a Canonical that asks the disk once for each path. It is not safe for concurrent use.
func CachedCanonical() func(path string) string {
	known := map[string]string{}
	return func(path string) string {
		if known[path] == "" {
			known[path] = Canonical(path)
		}
		return known[path]
	}
}
