package kustomize

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// Remote says what a kustomization may fetch.
type Remote int

// The choices.
const (
	// AnyRemote is for the user's own files.
	AnyRemote Remote = iota
	// TenantRemote is for files that are not trusted. They may fetch, but not from a file: URL, nor set a time limit.
	TenantRemote
	NoRemote
)

// remoteEntry matches all that kustomize might download or clone, and some more.
var remoteEntry = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

// FixAllowRemote is the fix for whatever a plugin refuses to fetch.
const FixAllowRemote = "copy it into the repository, or have the operator add --allow-remote to the plugin's command"

const fixOffline = "run once without --offline, copy it into the repository, or pass --mirror URL=PATH"

// localize replaces each remote base by its mirror or by a fetched copy, so kustomize never runs git: it would hand
// git the variables of a hook, and could not be stopped. A path that only looks remote gets "./" before it.
func (d *disk) localize(k *types.Kustomization, folder, file string) (changed bool, _ error) {
	for _, entries := range [][]string{k.Resources, k.Components, k.Generators, k.Transformers, k.Validators} {
		for i, text := range entries {
			if !remoteEntry.MatchString(text) {
				continue
			}
			path := d.run.MirrorBelow(text)
			var err error
			switch {
			case path != "":
				d.run = d.run.Anywhere() // a mirror may lie outside the repository
			case !strings.Contains(text, "://") && d.run.Has(filepath.Join(folder, text)):
				path = filepath.Join(folder, text)
			default:
				d.lock.yield(func() { path, err = d.fetch(text, folder) })
			}
			if err != nil {
				return false, finding.From(err).At(finding.Position{File: file})
			}
			relative, _ := filepath.Rel(folder, path) // both are absolute
			entries[i], changed = "./"+relative, true
		}
	}
	return changed, nil
}

// fetch returns the path that stands for a remote entry. Like kustomize, it tries a URL as a file first.
func (d *disk) fetch(text, folder string) (path string, _ error) {
	base, isBase := parseBase(text)
	fail := func(cause error, fix string) (string, error) {
		message := source.WithoutLogin(fmt.Sprintf("%.200s: %.600v", source.WithoutLogin(text), cause))
		return "", finding.Errorf(finding.Position{}, "%s", message).WithFix(fix)
	}
	switch {
	case d.Remote != AnyRemote && strings.HasPrefix(strings.ToLower(base.URL), "file:"):
		return fail(source.ErrEscapes, "name a folder in the repository")
	case d.Remote == NoRemote:
		return fail(errNoRemote, FixAllowRemote)
	case d.Remote == TenantRemote && base.Timeout != 0:
		return fail(errors.New("a repository may not set the time limit"), "remove timeout from the URL")
	}
	data, asFile := d.getObjects(text)
	if asFile == nil {
		path = filepath.Join(folder, ".remote-"+cache.Key(text)[:12])
		d.inMemory[path] = data
		return path, nil
	}
	top, err := "", asFile
	if isBase && !errors.Is(asFile, source.ErrHangs) {
		top, err = d.run.Fetch(base.Revision)
	}
	switch {
	case errors.Is(err, source.ErrOffline):
		return fail(errors.New("it is not in the cache, and cannot be fetched with --offline"), fixOffline)
	case err != nil && isBase && !errors.Is(asFile, errNoURL) && !errors.Is(asFile, source.ErrHangs):
		err = fmt.Errorf("as a file, %s; as a repository, %w", finding.From(asFile)[0].Message, err)
		fallthrough
	case err != nil:
		return fail(err, "check the URL, the network and git's login")
	}
	d.run, d.bases = d.run.Also(top), append(d.bases, top)
	if path = filepath.Join(top, base.path); !source.Contains(top, path) || !d.run.IsDir(path) {
		return fail(errors.New("its path is no folder of that repository"), "correct it")
	}
	return path, nil
}

var errNoURL = errors.New("this is neither a file's URL nor a repository's")

// getObjects downloads a file of manifests.
func (d *disk) getObjects(text string) ([]byte, error) {
	if address, err := url.Parse(text); err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errNoURL
	}
	return source.Once(d.run, "objects "+text, func() ([]byte, error) {
		data, err := d.run.Get(text, maxDownload, downloadTimeout)
		if err == nil {
			_, err = manifest.Reader{}.Read("", data)
		}
		return data, err
	})
}

// checkContained keeps a fetched kustomization from naming the user's files.
func (d *disk) checkContained(folder, file string, e entry) error {
	isLeft := func(top string) bool {
		return source.Contains(top, folder) && !source.Contains(top, source.Resolve(folder, e.text))
	}
	if strings.Contains(e.text, "\n") || remoteEntry.MatchString(e.text) || !slices.ContainsFunc(d.bases, isLeft) {
		return nil
	}
	return finding.Errorf(finding.Position{File: file}, "%.200s: %v", e.text, source.ErrEscapes).
		WithFix("have its owner name a file in that repository")
}
