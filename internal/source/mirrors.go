package source

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
)

// Mirrors has a local folder or archive for each chart's name, or URL, that is not to be fetched.
type Mirrors map[string]string

// useMirrors gives the run the mirrors of the config and, above them, those of the flags. A tenant's config has none.
func (l *load) useMirrors() error {
	var problems finding.List
	l.run.mirrors = Mirrors{}
	add := func(from, path, fix string) {
		l.run.mirrors[from] = path
		if _, err := l.run.Stat(path); err != nil {
			problems = append(problems, unreadable(path, err).WithFix(fix))
		}
	}
	for _, from := range slices.Sorted(maps.Keys(l.Mirrors)) {
		add(from, l.Mirrors[from], "check the path after --mirror "+WithoutLogin(from)+"=")
	}
	offers := l.folderConfigs
	if l.configs.named != nil {
		offers = []Offer{*l.configs.named}
	}
	if len(offers) == 0 || len(l.Roots) > 0 {
		return problems.Err()
	}
	config, err := offers[0].parse()
	if err != nil {
		return problems.Err() // Input.Config reports it.
	}
	l.config = config
	for _, from := range slices.Sorted(maps.Keys(config.Mirrors)) {
		if l.run.Mirror(from) == "" {
			add(from, Resolve(filepath.Dir(config.File), config.Mirrors[from]),
				"check it under mirrors in "+config.File)
		}
	}
	return problems.Err()
}

// Mirror returns the path that stands for a name or a URL, in any usual spelling, or "".
func (r *Run) Mirror(from string) string {
	if path := r.mirrors[from]; path != "" || from == "" {
		return path
	}
	for _, known := range slices.Sorted(maps.Keys(r.mirrors)) {
		if sameURL(known, from) {
			return r.mirrors[known]
		}
	}
	return ""
}

// MirrorBelow returns the path that stands for a URL which goes on into a repository, as a remote base's does, or "".
func (r *Run) MirrorBelow(address string) string {
	address, _, _ = strings.Cut(strings.TrimPrefix(address, "git::"), "?")
	for i := len(address); i > 0; i = strings.LastIndex(address[:i], "/") {
		if top := r.Mirror(address[:i]); top != "" && strings.Contains(address[:i], ".") {
			return filepath.Join(Canonical(top), address[i:])
		}
	}
	return ""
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
