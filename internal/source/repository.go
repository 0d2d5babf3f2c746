package source

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
)

// Mirrors has a local folder or archive for each chart's name, or URL, that is not to be fetched.
type Mirrors map[string]string

func (m Mirrors) check(disk *Disk) error {
	var problems finding.List
	for _, from := range slices.Sorted(maps.Keys(m)) {
		if _, err := disk.Stat(m[from]); err != nil {
			problems = append(problems, unreadable(m[from], err).WithFix("check the path after --mirror "+WithoutLogin(from)+"="))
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

// Repository returns the Canonical top of the repository at a URL: its mirror, or this checkout. It is "" for any other.
func (r *Run) Repository(url string) (string, error) {
	if mirror := r.Mirror(url); mirror != "" {
		return r.Unpack(mirror)
	}
	if c := r.checkout(); slices.ContainsFunc(c.remotes, func(remote string) bool { return SameRepository(remote, url) }) {
		return c.top, nil
	}
	return "", nil
}

// Checkout returns the Canonical top of the working tree. Outside of Git, that is
// the current folder or one above the first path, whichever has a path that the tree must have.
func (r *Run) Checkout(mustHave string) string {
	if top := r.checkout().top; top != "" {
		return top
	}
	var candidates []string
	if Contains(".", r.start) {
		candidates = []string{Canonical(".")}
	}
	candidates = append(candidates, FoldersAbove(r.start)...)
	return candidates[max(0, slices.IndexFunc(candidates, func(top string) bool { return r.Anywhere().Has(filepath.Join(top, mustHave)) }))]
}

// FoldersAbove returns the Canonical folders that a path is in, the nearest first. It starts with the path itself, if that is a folder.
func FoldersAbove(path string) (folders []string) {
	for path = Canonical(path); len(folders) == 0 || folders[len(folders)-1] != path; path = filepath.Dir(path) {
		if (&Disk{}).IsDir(path) {
			folders = append(folders, path)
		}
	}
	return folders
}

type checkout struct {
	top     string
	remotes []string
}

var (
	remoteSection = regexp.MustCompile(`(?im)^\s*\[remote[ .][^\[]*`)
	remoteURL     = regexp.MustCompile(`(?im)^\s*(?:push)?url\s*=\s*"?([^"\s]+)`)
)

// checkout reads Git's files itself: git may be missing, and refuses a checkout that another user owns, as in many a CI job.
func (r *Run) checkout() checkout {
	found, _ := Once(r, "checkout", func() (c checkout, _ error) {
		disk, folders := &Disk{}, FoldersAbove(r.start)
		i := slices.IndexFunc(folders, func(folder string) bool { return disk.Has(filepath.Join(folder, ".git")) })
		if i < 0 {
			return c, nil
		}
		c.top = folders[i]
		// In a worktree or a submodule, .git is a file that names the folder, and that may name another.
		follow := func(folder, pointer, fallback string) string {
			data, err := disk.ReadFile(filepath.Join(folder, pointer))
			if err != nil {
				return fallback
			}
			return Resolve(folder, strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")))
		}
		folder := follow(c.top, ".git", filepath.Join(c.top, ".git"))
		config, _ := disk.ReadFile(filepath.Join(follow(folder, "commondir", folder), "config")) // then it has no remotes
		for _, section := range remoteSection.FindAll(config, -1) {
			for _, match := range remoteURL.FindAllSubmatch(section, -1) {
				c.remotes = append(c.remotes, string(match[1]))
			}
		}
		return c, nil
	})
	return found
}

// OtherRepository is the warning for a URL that Repository does not know.
func OtherRepository(url string) error {
	if IsUnknown(url) {
		return Unseen(CommitTheValue, "only the cluster knows its repository")
	}
	url = WithoutLogin(url)
	return Unseen("pass --mirror "+url+"=PATH with a copy of it, or "+ListUnderTargets, "%.200s is no remote of this checkout", url)
}

// Resolve returns the path that a file in a folder means by a text.
func Resolve(folder, text string) string {
	if filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(folder, text)
}

// CheckoutOf is Checkout for a path, outside of a run.
func CheckoutOf(path string) string { return Loader{}.newRun([]string{path}).Checkout("") }
