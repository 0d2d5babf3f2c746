package source

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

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
func CheckoutOf(path string) string {
	return (&Run{Session: &Session{}, settings: &settings{start: path}}).Checkout("")
}

type checkout struct {
	top     string
	remotes []string
	// Either branch is empty if it is unknown.
	branch, defaultBranch string
}

var (
	remoteSection = regexp.MustCompile(`(?im)^\s*\[remote[ .][^\[]*`)
	remoteURL     = regexp.MustCompile(`(?im)^\s*(?:push)?url\s*=\s*"?([^"\s]+)`)
)

func (r *Run) checkout() checkout {
	found, _ := Once(r, "checkout "+r.start, func() (checkout, error) { return findCheckout(r.start), nil })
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
	branchIn := func(file, prefix string) string {
		data, _ := disk.ReadFile(file)
		_, branch, _ := strings.Cut(strings.TrimSpace(string(data)), "ref: "+prefix)
		return branch
	}
	c.branch = branchIn(filepath.Join(gitDir, "HEAD"), "refs/heads/")
	c.defaultBranch = branchIn(filepath.Join(commonDir, "refs/remotes/origin/HEAD"), "refs/remotes/origin/")
	for _, section := range remoteSection.FindAll(config, -1) {
		for _, match := range remoteURL.FindAllSubmatch(section, -1) {
			c.remotes = append(c.remotes, string(match[1]))
		}
	}
	return c
}

// RemotesOf returns the URLs of the checkout that a path is in.
func RemotesOf(path string) []string { return findCheckout(path).remotes }
