package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Files is a tree of files in memory. Its keys are relative, with slashes.
type Files map[string][]byte

// ReadArchive unpacks a tar file, which may be compressed by gzip. It keeps only regular files.
func ReadArchive(name string, data []byte) (Files, error) {
	var stream io.Reader = bytes.NewReader(data)
	if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		stream = unzipped
	}
	archive := tar.NewReader(io.LimitReader(stream, 2*yaml.MaxInputBytes))
	files := Files{}
	budget := yaml.MaxInputBytes
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && len(files) > 0 {
			return files, nil
		}
		if err != nil || !filepath.IsLocal(header.Name) {
			return nil, fmt.Errorf("%s is no sound .tar or .tgz archive", name)
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := yaml.ReadAll(archive, name, budget)
		if err != nil {
			return nil, err
		}
		files[path.Clean(header.Name)] = content
		budget -= len(content)
	}
}

// WithoutTop removes the folder that all files are in, if there is one, as in an archive of a chart or a repository.
func (f Files) WithoutTop() Files {
	inner := make(Files, len(f))
	tops := map[string]bool{}
	for name, data := range f {
		top, rest, nested := strings.Cut(name, "/")
		tops[top] = true
		inner[rest] = data
		if !nested || len(tops) > 1 {
			return f
		}
	}
	return inner
}

// Write puts the files into a new folder that lasts as long as the run.
// shown, if set, gives the name of each in findings.
func (r *Run) Write(files Files, shown func(name string) string) (string, error) {
	top, err := r.TempDir()
	if err != nil {
		return "", err
	}
	return top, r.Do(func() error {
		for name, data := range files {
			if !filepath.IsLocal(name) {
				return fmt.Errorf("%.200s: %w", name, ErrEscapes)
			}
			path := filepath.Join(top, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
				return err
			}
			if shown != nil {
				r.originals.Store(path, shown(name))
			}
		}
		return nil
	})
}
