//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

func replace(path string, data []byte) error {
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(usualMode), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // it has nothing to do after the rename
	if info, err := os.Stat(path); err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		// Only root may give a file away. Writing in place is not atomic, but leaves the file its owner's.
		if pending.Chown(int(owner.Uid), int(owner.Gid)) != nil && mayWrite(path) {
			return os.WriteFile(path, data, usualMode)
		}
	}
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func mayWrite(path string) bool {
	const forWriting = 2
	return syscall.Access(path, forWriting) == nil
}
