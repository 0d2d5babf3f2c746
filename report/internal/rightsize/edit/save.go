package edit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/finding"
)

// Draft is a file's text before and after, in UTF-8.
type Draft struct {
	Path          string
	Before, After []byte
	// rawBefore and rawAfter are the bytes on disk, which may be UTF-16.
	rawBefore, rawAfter []byte
}

// Save replaces each file atomically. It writes none if one has changed since it was read.
func Save(ctx context.Context, drafts []Draft) error {
	for _, d := range drafts {
		if info, err := os.Stat(d.Path); err == nil && !info.Mode().IsRegular() {
			continue // such as /dev/stdout
		}
		present, err := os.ReadFile(d.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !bytes.Equal(present, d.rawBefore) {
			return finding.Errorf(finding.Position{File: d.Path}, "the file changed during this run").
				WithFix("run it again; nothing was written")
		}
	}
	for i, d := range drafts {
		err := context.Cause(ctx)
		if err == nil {
			err = atomicfile.Write(d.Path, d.rawAfter, atomicfile.Shared)
		}
		if err != nil {
			return fmt.Errorf("%w; %d of %d files were written, and another run does the rest", err, i, len(drafts))
		}
	}
	return nil
}
