package yaml

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	plainWord   = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	specialWord = regexp.MustCompile(`^(?i:true|false|yes|no|on|off|y|n|null)$`)
)

// Word writes a text as one scalar, which is that text anywhere in a line, and cannot end a fence of Markdown.
func Word(text string) string {
	if plainWord.MatchString(text) && !specialWord.MatchString(text) {
		return text
	}
	return strings.ReplaceAll(strconv.Quote(text), "`", `\x60`)
}
