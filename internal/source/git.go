package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/child"
)

// A Revision names the files of a Git repository.
type Revision struct {
	// Ref is a branch, a tag, a whole ref, a commit, or a range of versions among the tags. Empty means HEAD.
	URL, Ref   string
	Submodules bool
	// TagPrefix comes before the version in each tag that a range chooses from.
	// With ThreeParts as the Syntax of those, Ref is always a range.
	TagPrefix string
	Syntax    Syntax
	// Timeout, if set, replaces DownloadTimeout.
	Timeout time.Duration
}

func (v Revision) String() string { return strings.TrimSuffix(WithoutLogin(v.URL)+"@"+v.Ref, "@") }

func (v Revision) key(part string) string {
	return cache.Key(WithoutLogin(v.URL), part, strconv.FormatBool(v.Submodules))
}

var (
	wholeCommit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	shortCommit = regexp.MustCompile(`^[0-9a-f]{7,39}$`)
)

// Fetch returns a Canonical folder with a revision's files, which the user's git gets once for each commit.
// Offline, a ref means what it last did, and the error is ErrOffline if it was never fetched.
func (r *Run) Fetch(v Revision) (string, error) {
	refKey := v.key(fmt.Sprintf("%s %d %s", v.TagPrefix, v.Syntax, v.Ref))
	return Once(r, "revision "+refKey, func() (top string, err error) {
		ref, commit := v.Ref, v.Ref
		switch last, _ := cache.Refs.Get(refKey); {
		case wholeCommit.MatchString(v.Ref):
		case r.Offline:
			commit = string(last)
		default:
			if ref, commit, err = r.resolve(v); err != nil {
				return "", err
			}
		}
		top = cache.Trees.Path(v.key(commit))
		if !cache.Trees.Use(v.key(commit)) {
			if top, commit, err = r.clone(v, ref); err != nil {
				return "", err
			}
		}
		r.Store(cache.Refs, refKey, []byte(commit))
		return Canonical(top), nil
	})
}

// resolve asks the server which ref a name means, in Git's own order, and where that leads.
func (r *Run) resolve(v Revision) (ref, commit string, _ error) {
	name := cmp.Or(v.Ref, "HEAD")
	_, notRange := semver.NewConstraint(name)
	patterns := []string{name}
	if notRange == nil {
		patterns = append(patterns, "refs/tags/*")
	}
	listing, err := r.git(v, "", append([]string{"ls-remote", "--", v.URL}, patterns...)...)
	if err != nil {
		return "", "", err
	}
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[ref] = commit
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		if commit := commits[prefix+name]; commit != "" && v.TagPrefix == "" && v.Syntax == Loose {
			return prefix + name, commit, nil
		}
	}
	if shortCommit.MatchString(name) {
		return name, name, nil
	}
	var versions []string
	tags := "refs/tags/" + v.TagPrefix
	for _, ref := range slices.Sorted(maps.Keys(commits)) {
		if version, isTag := strings.CutPrefix(ref, tags); isTag {
			versions = append(versions, version)
		}
	}
	i := v.Syntax.Highest(versions, name)
	if i < 0 {
		return "", "", fmt.Errorf("it has no branch or tag %.100q", v.TagPrefix+name)
	}
	return tags + versions[i], commits[tags+versions[i]], nil
}

// clone stores a ref's files under the commit that it really got, since the ref may have moved meanwhile.
func (r *Run) clone(v Revision, ref string) (top, commit string, _ error) {
	if r.Offline {
		return "", "", ErrOffline
	}
	err := r.Do(func() (err error) {
		// A folder can only be renamed within its file system.
		if cache.Trees.Create() == nil {
			top, _ = os.MkdirTemp(cache.Trees.Path(""), ".new-")
		}
		if top == "" {
			if top, err = r.TempDir(); err == nil {
				commit, err = r.checkOut(v, ref, top)
			}
			return err
		}
		defer func(folder string) { _ = os.RemoveAll(folder) }(top)
		if commit, err = r.checkOut(v, ref, top); err != nil {
			return err
		}
		err = os.Rename(top, cache.Trees.Path(v.key(commit)))
		// Another run may have been first.
		top = cache.Trees.Path(v.key(commit))
		if cache.Trees.Use(v.key(commit)) {
			return nil
		}
		return err
	})
	return top, commit, err
}

// checkOut fills a folder with a ref's files, and with nothing of Git's, which would keep the URL's login.
func (r *Run) checkOut(v Revision, ref, folder string) (commit string, err error) {
	fetch, target := []string{"fetch", "--quiet", "--depth=1", "--", "origin", ref}, "FETCH_HEAD"
	if shortCommit.MatchString(ref) {
		// Only the whole history can complete it.
		fetch, target = []string{"fetch", "--quiet", "--tags", "origin"}, ref
	}
	steps := [][]string{
		{"init", "--quiet"},
		{"remote", "add", "--", "origin", v.URL},
		fetch,
		{"checkout", "--quiet", "--detach", target},
	}
	if v.Submodules {
		steps = append(steps, []string{"submodule", "update", "--quiet", "--init", "--recursive"})
	}
	for _, args := range append(steps, []string{"rev-parse", target}) {
		if commit, err = r.git(v, folder, args...); err != nil {
			return "", err
		}
	}
	if shortCommit.MatchString(ref) {
		commit = ref
	}
	return strings.TrimSpace(commit), os.RemoveAll(filepath.Join(folder, ".git"))
}

// git runs in a folder, or else in an empty one, so that the settings of the user's own repository do not count.
func (r *Run) git(v Revision, folder string, args ...string) (string, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return "", errors.New("git is not on PATH")
	}
	if folder == "" {
		if folder, err = r.TempDir(); err != nil {
			return "", err
		}
	}
	program := child.Command{Path: path, Env: []string{"GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1"}}
	args = append([]string{"-C", folder, "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0"}, args...)
	var stdout []byte
	err = r.Download(v.URL, cmp.Or(v.Timeout, DownloadTimeout), func(ctx context.Context) (err error) {
		stdout, err = r.Output(ctx, program, args...)
		return err
	})
	return string(stdout), err
}
