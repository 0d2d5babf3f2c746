// Package cache keeps downloads and renders between runs, which may share it. It only saves time, so errors in
// reading or writing are ignored.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/vpagen/vpagen/internal/atomicfile"
)

// variable overrides the cache's folder, which by default is in the user's cache folder.
const variable = "VPAGEN_CACHE_DIR"

// A Shelf is a folder of the cache.
type Shelf string

// The shelves.
const (
	Charts  Shelf = "charts"
	Renders Shelf = "renders"
	// Trees has a folder for each commit that was fetched, and Refs says what each ref last led to.
	Trees Shelf = "trees"
	Refs  Shelf = "refs"
)

// Path returns where an entry is, or "" if this user has no cache.
func (s Shelf) Path(key string) string {
	folder := os.Getenv(variable)
	if folder == "" {
		own, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		folder = filepath.Join(own, "vpagen")
	}
	return filepath.Join(folder, string(s), key)
}

// Create makes the shelf's folder, which only this user can read.
func (s Shelf) Create() error { return os.MkdirAll(s.Path(""), 0o700) }

// Get returns an entry. Each starts with its own digest, so a damaged one is not found.
func (s Shelf) Get(key string) (data []byte, found bool) {
	entry, err := os.ReadFile(s.Path(key))
	digest, data, _ := bytes.Cut(entry, []byte("\n"))
	return data, err == nil && string(digest) == Key(data) && s.Use(key)
}

// Put replaces an entry.
func (s Shelf) Put(key string, data []byte) {
	if s.Create() == nil {
		_ = atomicfile.Write(s.Path(key), slices.Concat([]byte(Key(data)+"\n"), data), atomicfile.Private)
	}
}

// Use reports whether an entry exists, and keeps it from the next sweeps.
func (s Shelf) Use(key string) bool {
	return !errors.Is(os.Chtimes(s.Path(key), time.Time{}, time.Now()), fs.ErrNotExist)
}

const longUnused = 30 * 24 * time.Hour

// Sweep drops the entries that are long unused.
func (s Shelf) Sweep() {
	entries, _ := os.ReadDir(s.Path(""))
	for _, entry := range entries {
		// The folder is the user's choice, and may hold other things.
		if info, err := entry.Info(); err == nil && isKey(entry.Name()) && time.Since(info.ModTime()) > longUnused {
			_ = os.RemoveAll(s.Path(entry.Name()))
		}
	}
}

func isKey(name string) bool {
	digest, err := hex.DecodeString(name)
	return err == nil && len(digest) == sha256.Size
}

// Key gives two lists the same digest only if they have the same parts.
func Key[Part string | []byte](parts ...Part) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:", len(part)) // writing to a hash never fails
		hash.Write([]byte(part))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
