package source

import (
	"regexp"
	"strings"
)

var login = regexp.MustCompile(`(://)[^/@\s]*@`)

// WithoutLogin removes the user and password from the URLs in a text, so that it can be shown.
func WithoutLogin(text string) string { return login.ReplaceAllString(text, "$1") }

// urlParts takes URLs, scp's user@host:path, and host/path.
var urlParts = regexp.MustCompile(`^(?:([a-z+]+)://)?(?:[^/@]*@)?([^/:]*)(?::(\d+)(?:/|$)|[:/]|$)(.*)$`)

// An address is a URL in a normal form, for comparing.
type address struct{ scheme, host, port, path string }

// Some hosts serve one repository under another name, or another path, for ssh than for https.
var (
	hostSynonyms = regexp.MustCompile(`^(www|ssh|altssh)\.`)
	pathSynonyms = regexp.MustCompile(`^(v3|scm)/|_git/`)
)

func parseAddress(url string) address {
	parts := urlParts.FindStringSubmatch(strings.ToLower(strings.TrimSpace(url)))
	if parts == nil {
		return address{path: url}
	}
	a := address{scheme: parts[1], host: hostSynonyms.ReplaceAllString(parts[2], ""), port: parts[3]}
	a.path = pathSynonyms.ReplaceAllString(strings.TrimSuffix(strings.Trim(parts[4], "/"), ".git"), "")
	if a.port == "22" || a.port == "80" || a.port == "443" {
		a.port = ""
	}
	return a
}

// SameRepository reports whether two Git URLs mean one repository. Its server may have a port for each protocol.
func SameRepository(one, other string) bool {
	a, b := parseAddress(one), parseAddress(other)
	return a.host == b.host && a.path == b.path && a.host+a.path != ""
}

// sameURL is SameRepository for URLs of any kind, where two ports of one protocol are two servers.
func sameURL(one, other string) bool {
	a, b := parseAddress(one), parseAddress(other)
	return SameRepository(one, other) && (a.port == b.port || a.scheme != b.scheme)
}
