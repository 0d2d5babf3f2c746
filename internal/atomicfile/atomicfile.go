// Package atomicfile replaces a file so that no reader, and no crash, sees it half written.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const defaultMode = 0o644

// Write replaces the file, or the one that it links to, and keeps its
// owner and mode. A file that already holds the data is not touched.
func Write(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A rename would replace a device such as /dev/stdout.
		return wrapError(path, os.WriteFile(path, data, defaultMode))
	}
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return wrapError(path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), replace(path, data)))
}

func wrapError(path string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// IsReadOnly reports whether a file is not meant to be written, although a rename, or root, could replace it.
func IsReadOnly(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Mode().Perm()&fs.FileMode(0o222) == 0 || !isWritable(path)
}
