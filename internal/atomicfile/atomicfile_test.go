package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestWriteKeepsTheOwnerAndTheMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "values.yaml")
	user, group := os.Getuid(), os.Getgid()
	if user == 0 {
		user, group = 1234, 5678
	}
	err := errors.Join(
		os.WriteFile(path, []byte("old"), 0o600),
		os.Chmod(path, 0o662),
		os.Chown(path, user, group),
	)
	if err != nil {
		t.Fatal(err)
	}
	if err := Write(path, []byte("new"), Shared); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	owner := info.Sys().(*syscall.Stat_t)
	if string(data) != "new" || info.Mode().Perm() != 0o662 || int(owner.Uid) != user || int(owner.Gid) != group {
		t.Errorf("it has %q, the mode %v and the owner %d:%d", data, info.Mode(), owner.Uid, owner.Gid)
	}
}
