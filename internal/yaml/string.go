package yaml

import "strings"

// String returns a scalar that parsers of YAML 1.1 and 1.2 alike read back as this string.
func String(value string) *Node {
	n := &Node{Kind: ScalarNode, Tag: tagString, Value: value}
	if !isWord(value) && !isAmountWithUnit(value) {
		n.Style = DoubleQuotedStyle
	}
	return n
}

// TagInteger is that of a Number.
const TagInteger = "!!int"

// Number returns a scalar that is a whole number.
func Number(digits string) *Node { return &Node{Kind: ScalarNode, Tag: TagInteger, Value: digits} }

// isWord reports whether s is a plain name that no YAML parser takes for a boolean or a null.
func isWord(s string) bool {
	if s == "" || !isLetter(s[0]) {
		return false
	}
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && (c < '0' || c > '9') && c != '-' && c != '.' && c != '/' && c != '_' {
			return false
		}
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	return true
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isAmountWithUnit(s string) bool {
	switch unit := strings.TrimLeft(s, "0123456789"); unit {
	case "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti":
		return unit != s
	}
	return false
}
