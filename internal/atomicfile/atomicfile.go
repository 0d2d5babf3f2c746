// Package atomicfile replaces a file so that no reader, and no crash, sees it half written.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Write replaces the file, or the one that it links to, and keeps its
// permissions. A file that already holds the data is not touched.
func Write(path string, data []byte) error {
	const usualMode = 0o644
	write := maybe.WriteFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		write = os.WriteFile // renaming over /dev/stdout would replace it
	} else if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	} else if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), write(path, data, usualMode)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
