package source

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Repository returns the Canonical top of the repository at a URL: its mirror, or this checkout.
// It returns "" for any other repository.
func (r *Run) Repository(url string) (string, error) {
	if mirror := r.Mirror(url); mirror != "" {
		return r.Unpack(mirror)
	}
	c := r.checkout()
	if slices.ContainsFunc(c.remotes, func(remote string) bool { return SameRepository(remote, url) }) {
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
	i := slices.IndexFunc(candidates, func(top string) bool { return r.Anywhere().Has(filepath.Join(top, mustHave)) })
	return candidates[max(0, i)]
}

// CheckoutOf is Checkout for a path, outside of a run.
func CheckoutOf(path string) string { return (&Run{shared: &shared{start: path}}).Checkout("") }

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

type checkout struct {
	top     string
	remotes []string
}

var (
	remoteSection = regexp.MustCompile(`(?im)^\s*\[remote[ .][^\[]*`)
	remoteURL     = regexp.MustCompile(`(?im)^\s*(?:push)?url\s*=\s*"?([^"\s]+)`)
)

func (r *Run) checkout() checkout {
	found, _ := Once(r, "checkout", func() (checkout, error) { return findCheckout(r.start), nil })
	return found
}

// findCheckout reads Git's files itself. git may be missing, and refuses a checkout that another user owns, as is
// common in CI.
func findCheckout(start string) checkout {
	var disk Disk
	folders := FoldersAbove(start)
	i := slices.IndexFunc(folders, func(folder string) bool { return disk.Has(filepath.Join(folder, ".git")) })
	if i < 0 {
		return checkout{}
	}
	c := checkout{top: folders[i]}
	// In a worktree or a submodule, .git is a file that names the folder, and that may name another.
	follow := func(folder, pointer, fallback string) string {
		data, err := disk.ReadFile(filepath.Join(folder, pointer))
		if err != nil {
			return fallback
		}
		return Resolve(folder, strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")))
	}
	gitDir := follow(c.top, ".git", filepath.Join(c.top, ".git"))
	commonDir := follow(gitDir, "commondir", gitDir)
	config, _ := disk.ReadFile(filepath.Join(commonDir, "config")) // with no config it has no remotes
	for _, section := range remoteSection.FindAll(config, -1) {
		for _, match := range remoteURL.FindAllSubmatch(section, -1) {
			c.remotes = append(c.remotes, string(match[1]))
		}
	}
	return c
}

// OtherRepository is the warning for a URL that Repository does not know.
func OtherRepository(url string) error {
	if IsUnknown(url) {
		return Unseen(FixCommitValue, "only the cluster knows its repository")
	}
	url = WithoutLogin(url)
	fix := "pass --mirror " + url + "=PATH with a copy of it, or " + FixListUnderTargets
	return Unseen(fix, "%.200s is no remote of this checkout", url)
}

// Resolve returns a path that is written in a file of the folder, and may be relative to that.
func Resolve(folder, text string) string {
	if filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(folder, text)
}
