package kustomize

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/lazy"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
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

// The limits on a file at a URL.
const (
	downloadTimeout = 30 * time.Second
	maxDownload     = 64 << 20
)

// remoteEntry matches all that kustomize might download or clone, and some more.
var remoteEntry = lazy.Regexp(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

var errNoRemote = errors.New("remote resources are turned off")

// FixAllowRemote is the fix for whatever a plugin refuses to fetch.
const FixAllowRemote = "copy it into the repository, or have the operator add --allow-remote to the plugin's command"

func (d *disk) checkRemote(file string, e entry) error {
	if !remoteEntry().MatchString(e.text) || !e.mayBeFolder() && !strings.Contains(e.text, "://") {
		return nil
	}
	d.hasRemote = true
	at := finding.Position{File: file}
	shown := source.WithoutLogin(e.text)
	isFileURL := strings.HasPrefix(strings.TrimPrefix(strings.ToLower(e.text), "git::"), "file:")
	switch {
	case d.Remote != AnyRemote && isFileURL:
		return finding.Errorf(at, "%.200s: %v", e.text, source.ErrEscapes).WithFix("name a folder in the repository")
	case d.Remote == TenantRemote && hasOwnTimeout(e.text):
		return finding.Errorf(at, "%.200s: a repository may not set the time limit", shown).
			WithFix("remove timeout from the URL")
	case d.Remote == NoRemote:
		return finding.Errorf(at, "%.200s: %v", shown, errNoRemote).WithFix(FixAllowRemote)
	case d.run.Offline:
		return finding.Errorf(at, "%.200s cannot be fetched with --offline", shown).
			WithFix("copy it into the repository, or pass --mirror URL=PATH for a remote base")
	case d.Remote == AnyRemote:
		d.run = d.run.Anywhere() // a clone lies outside the repository
	}
	return nil
}

// localize replaces each remote base that has a mirror by that, and puts "./" before a path that only looks remote.
func (d *disk) localize(k *types.Kustomization, folder string) (changed bool) {
	for _, entries := range [][]string{k.Resources, k.Components, k.Generators, k.Transformers, k.Validators} {
		for i, text := range entries {
			if !remoteEntry().MatchString(text) {
				continue
			}
			if relative, err := filepath.Rel(folder, d.run.MirrorBelow(text)); err == nil {
				entries[i] = relative
				d.run = d.run.Anywhere() // a mirror may lie outside the repository
				changed = true
			} else if !strings.Contains(text, "://") && d.run.Has(filepath.Join(folder, text)) {
				entries[i] = "./" + text
				changed = true
			}
		}
	}
	return changed
}

// hasOwnTimeout reports whether a remote base replaces kustomize's 27 seconds for each git command.
func hasOwnTimeout(text string) bool {
	_, query, _ := strings.Cut(text, "?")
	values, _ := url.ParseQuery(query) // kustomize ignores one that is malformed
	return values.Has("timeout")
}

// LimitDownloads holds every URL that kustomize fetches to the limits, or refuses them all.
// kustomize always uses the process's default transport, so only a main package should call this.
func LimitDownloads(allowed bool) {
	http.DefaultTransport = limitedTransport{defaultTransport, allowed}
}

var defaultTransport = http.DefaultTransport

type limitedTransport struct {
	http.RoundTripper
	allowed bool
}

func (d limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !d.allowed {
		return nil, fmt.Errorf("%w; %s", errNoRemote, FixAllowRemote)
	}
	tooSlow := fmt.Errorf("it took longer than the limit of %v", downloadTimeout)
	ctx, cancel := context.WithTimeoutCause(request.Context(), downloadTimeout, tooSlow)
	defer cancel()
	response, err := d.RoundTripper.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if err == nil && len(data) > maxDownload {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxDownload>>20)
	}
	if err == nil {
		_, err = yaml.ParseWithinLimits(request.URL.Redacted(), data)
	}
	if err != nil {
		return nil, err
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(data))
	return &whole, nil
}

// LimitClones makes kustomize clone remote bases into a new folder, and keeps git from writing a file that is
// larger than all input may be. Both are settings of the process, so only a main package should call this.
func LimitClones() (folder string, remove func(), err error) {
	if folder, err = os.MkdirTemp("", "vpagen-"); err != nil {
		return "", nil, err
	}
	folder = source.Canonical(folder)
	// This fails only if the limit is lower already.
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: yaml.MaxInputBytes, Max: yaml.MaxInputBytes})
	return folder, func() { _ = os.RemoveAll(folder) }, os.Setenv("TMPDIR", folder)
}
