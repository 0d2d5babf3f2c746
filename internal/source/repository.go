package source

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
)

// Repository returns the Canonical top of a revision's files: its mirror, the working tree, or a fetched copy.
// Its error is only a warning if the run may not fetch.
func (r *Run) Repository(v Revision) (top string, err error) {
	if mirror := r.Mirror(v.URL); mirror != "" {
		return r.Unpack(mirror)
	}
	isOwn := r.IsOwn(v.URL)
	switch {
	case isOwn && r.workingTreeIs(v.Ref):
		return r.checkout().top, nil
	case IsUnknown(v.URL, v.Ref):
		return "", Unseen(FixCommitValue, "only the cluster knows its repository, or the ref")
	case isOwn && r.Offline:
		top = r.fetchFromCheckout(v)
	}
	if top == "" {
		top, err = r.Fetch(v)
	}
	if err == nil {
		r.originals.Store(top, v.String())
		return top, nil
	}
	url := WithoutLogin(v.URL)
	if !isOwn {
		r.Want("mirrors", url)
	}
	if errors.Is(err, ErrOffline) {
		return "", Unseen("run once without --offline, or pass --mirror "+url+"=PATH with a copy of it",
			"%.200s is not in this checkout, nor in the cache", v)
	}
	message := WithoutLogin(fmt.Sprintf("%.200s cannot be fetched: %.600v", v, err))
	return "", finding.Errorf(finding.Position{}, "%s", message).
		WithFix("check git's login, or give it a copy under mirrors in the config")
}

// IsOwn reports whether a URL is a remote of the checkout.
func (r *Run) IsOwn(url string) bool {
	return slices.ContainsFunc(r.checkout().remotes, func(remote string) bool { return SameRepository(remote, url) })
}

// workingTreeIs reports whether a ref is the one that the checkout is deployed from, so that a pull request shows its
// own VPAs. If the paths do not say which that is, it is the default branch, or the one that is checked out.
func (r *Run) workingTreeIs(ref string) bool {
	c := r.checkout()
	defaults := []string{"HEAD", "main", "master"}
	if c.defaultBranch != "" {
		defaults = []string{"HEAD", c.defaultBranch}
	}
	short := func(ref string) string { return cmp.Or(strings.TrimPrefix(ref, "refs/heads/"), "HEAD") }
	ref, deployed := short(ref), short(r.deployedRef)
	switch {
	case r.deployedRef == "":
		return ref == c.branch || slices.Contains(defaults, ref)
	case deployed == "HEAD":
		return slices.Contains(defaults, ref)
	}
	return ref == deployed || ref == "HEAD" && slices.Contains(defaults, deployed)
}

// fetchFromCheckout takes a ref from the checkout's own history, or returns "".
func (r *Run) fetchFromCheckout(v Revision) string {
	local := *r
	local.Offline = false
	v.URL, v.Submodules = r.checkout().top, false
	for _, v.Ref = range []string{"refs/remotes/origin/" + strings.TrimPrefix(v.Ref, "refs/heads/"), v.Ref} {
		if top, err := local.Fetch(v); err == nil {
			return top
		}
	}
	return ""
}

// FoldersAbove returns the Canonical folders that a path is in, the nearest first.
// It starts with the path itself, if that is a folder.
func FoldersAbove(path string) (folders []string) {
	var disk Disk
	for path = Canonical(path); ; path = filepath.Dir(path) {
		if disk.IsDir(path) {
			folders = append(folders, path)
		}
		if filepath.Dir(path) == path {
			return folders
		}
	}
}

// NeedsMirror is the warning for a source that cannot be fetched, such as a bucket.
func (r *Run) NeedsMirror(url string) error {
	if IsUnknown(url) {
		return Unseen(FixCommitValue, "only the cluster knows its source")
	}
	url = WithoutLogin(url)
	r.Want("mirrors", url)
	fix := "pass --mirror " + url + "=PATH with a copy of it, or " + FixListUnderTargets
	return Unseen(fix, "%.200s is no Git or OCI repository", url)
}

// Resolve returns a path that is written in a file of the folder, and may be relative to that.
func Resolve(folder, text string) string {
	if filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(folder, text)
}
