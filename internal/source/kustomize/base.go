package kustomize

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/source"
)

// A base is a folder of a Git repository.
type base struct {
	source.Revision
	path string
}

var (
	// baseHost matches up to the repository's path: after a scheme, after scp's user@host:, or after GitHub's name.
	baseHost = regexp.MustCompile(
		`(?i)^(file://|(?:ssh|https?)://[^/]+/|[a-z][a-z0-9-]*@[^/:]+[:/]|github\.com[:/])(.+)$`)
	// The repository's name ends at the first of these that its path has, or else after two segments.
	baseEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?_git/[^/]*)(.*)$`),
		regexp.MustCompile(`^(.*?)//(.*)$`),
		regexp.MustCompile(`^(.*?\.git)(.*)$`),
	}
	twoSegments = regexp.MustCompile(`^([^/]*/[^/]*)(.*)$`)
	wholePath   = regexp.MustCompile(`^(.*)()$`)
	gitHub      = regexp.MustCompile(`(?i)^(?:(ssh)://|https?://)?([a-z][a-z0-9-]*@)?github\.com[:/]$`)
)

// parseBase reads a remote base's address as kustomize does.
func parseBase(text string) (b base, valid bool) {
	if strings.HasPrefix(strings.ToLower(text), "git::") {
		text = text[len("git::"):]
	}
	address, query, _ := strings.Cut(text, "?")
	parts := baseHost.FindStringSubmatch(address)
	if parts == nil {
		return b, false
	}
	host, last := parts[1], twoSegments
	if strings.EqualFold(host, "file://") {
		last = wholePath
	} else if hub := gitHub.FindStringSubmatch(host); hub != nil && hub[1]+hub[2] == "" {
		host = "https://github.com/"
	} else if hub != nil {
		host = hub[2] + "github.com:"
	}
	options, _ := url.ParseQuery(query) // kustomize ignores one that is malformed
	b.Ref = cmp.Or(options.Get("ref"), options.Get("version"))
	submodules, err := strconv.ParseBool(options.Get("submodules"))
	b.Submodules = submodules || err != nil
	if b.Timeout, err = time.ParseDuration(options.Get("timeout")); err != nil {
		b.Timeout, _ = time.ParseDuration(options.Get("timeout") + "s")
	}
	for _, end := range append(slices.Clone(baseEnds), last) {
		if split := end.FindStringSubmatch(parts[2]); split != nil {
			b.URL, b.path = host+split[1], split[2]
			return b, split[1] != ""
		}
	}
	return b, false
}
