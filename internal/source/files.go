package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	files, budget := Files{}, yaml.MaxInputBytes
	for archive := tar.NewReader(io.LimitReader(stream, 2*yaml.MaxInputBytes)); ; {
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
		files[path.Clean(header.Name)], budget = content, budget-len(content)
	}
}

// WithoutTop removes the folder that all files are in, if there is one. Archives of charts and of repositories have it.
func (f Files) WithoutTop() Files {
	inner, tops := make(Files, len(f)), map[string]bool{}
	for name, data := range f {
		top, rest, nested := strings.Cut(name, "/")
		tops[top], inner[rest] = true, data
		if !nested || len(tops) > 1 {
			return f
		}
	}
	return inner
}

// Write puts the files into a new folder that lasts as long as the run. shown, if set, gives the name of each in findings.
func (r *Run) Write(files Files, shown func(name string) string) (string, error) {
	top, err := r.TempDir()
	if err != nil {
		return "", err
	}
	for name, data := range files {
		if !filepath.IsLocal(name) {
			return "", fmt.Errorf("%.200s: %w", name, ErrEscapes)
		}
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return "", err
		}
		if shown != nil {
			r.originals.Store(path, shown(name))
		}
	}
	return top, nil
}

// Unpack returns a Canonical folder with what a mirror holds.
func (r *Run) Unpack(mirror string) (string, error) {
	disk := r.Anywhere()
	if disk.IsDir(mirror) {
		return Canonical(mirror), nil
	}
	return Once(r, "unpacked "+mirror, func() (string, error) {
		data, err := disk.ReadFile(mirror)
		if err != nil {
			return "", err
		}
		files, err := ReadArchive(mirror, data)
		if err != nil {
			return "", err
		}
		return r.Write(files.WithoutTop(), func(name string) string { return filepath.Join(mirror, name) })
	})
}

// Walk calls visit for everything below a folder, by name, except Git's own folder. It enters a folder if visit
// returns true for it, and follows no link.
func (d *Disk) Walk(top string, visit func(name string, entry fs.DirEntry) (enter bool)) error {
	var walk func(folder string) error
	walk = func(folder string) error {
		entries, err := d.ReadDir(filepath.Join(top, folder))
		for _, entry := range entries {
			if name := path.Join(folder, entry.Name()); entry.Name() != ".git" && visit(name, entry) && entry.IsDir() {
				err = errors.Join(err, walk(name))
			}
		}
		return err
	}
	return walk("")
}
