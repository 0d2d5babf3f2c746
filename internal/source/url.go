package source

import "regexp"

var login = regexp.MustCompile(`(://)[^/@\s]*@`)

// WithoutLogin removes the user and password from the URLs in a text, so that it can be shown.
func WithoutLogin(text string) string { return login.ReplaceAllString(text, "$1") }
