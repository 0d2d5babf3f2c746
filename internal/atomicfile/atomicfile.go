// Package atomicfile replaces a file so that no reader, and no crash, sees it half written.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// The modes of a file that is new.
const (
	Shared  fs.FileMode = 0o644
	Private fs.FileMode = 0o600
)

// Write replaces the file, or the one that it links to, and keeps its
// owner and mode. A file that already holds the data is not touched.
func Write(path string, data []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A rename would replace a device such as /dev/stdout.
		return wrapError(path, os.WriteFile(path, data, mode))
	}
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return wrapError(path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), replace(path, data, mode)))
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

func replace(path string, data []byte, mode fs.FileMode) error {
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(mode),
		renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // it has nothing to do after the rename
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		// Only root may give a file away. For others, writing in place keeps the owner, although it is not atomic.
		if pending.Chown(int(owner.Uid), int(owner.Gid)) != nil && isWritable(path) {
			_ = pending.Cleanup() // it has shown that there is room, and now makes it
			return os.WriteFile(path, data, mode)
		}
	}
	return pending.CloseAtomicallyReplace()
}

func isWritable(path string) bool {
	const wOK = 2 // W_OK of access(2)
	return syscall.Access(path, wOK) == nil
}
