package helm

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// cacheVariable overrides the cache's folder, which by default is in the user's cache folder.
const cacheVariable = "VPAGEN_CACHE_DIR"

// A cache is a folder of entries that never change their meaning. It only saves time, so errors in reading or
// writing are ignored. Each entry is replaced atomically and starts with its own digest, so runs may share it.
type cache string

// The kinds of entry.
const (
	downloads cache = "charts"
	renders   cache = "renders"
)

// path is empty if this user has no cache.
func (c cache) path(key string) string {
	folder := os.Getenv(cacheVariable)
	if folder == "" {
		own, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		folder = filepath.Join(own, "vpagen")
	}
	return filepath.Join(folder, string(c), key)
}

func (c cache) get(key string) (data []byte, found bool) {
	entry, err := os.ReadFile(c.path(key))
	digest, data, _ := bytes.Cut(entry, []byte("\n"))
	return data, err == nil && string(digest) == hashOf(data)
}

func (c cache) put(key string, data []byte) {
	path := c.path(key)
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-") // which only this user can read
	if err != nil {
		return
	}
	_, err = fmt.Fprintf(file, "%s\n%s", hashOf(data), data)
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name())
	}
}

// hashOf gives two lists the same digest only if they have the same parts.
func hashOf[Part string | []byte](parts ...Part) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:", len(part)) // writing to a hash never fails
		hash.Write([]byte(part))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
