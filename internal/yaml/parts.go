package yaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EachPart hands over a stream of YAML or JSON in parts of about some size, so that it need never be in memory whole.
// Each can be opened like a file, and starts at the given line of the stream. A list is cut between its items, and each
// part gets its head again. What has no place to cut stays whole.
func EachPart(r io.Reader, name string, size int, use func(text []byte, line int) error) error {
	r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	var text []byte
	for line := 1; ; {
		buffer := bytes.NewBuffer(slices.Grow(text, size+bytes.MinRead))
		_, err := io.CopyN(buffer, r, int64(size))
		text = buffer.Bytes()
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		if err != nil || len(text) > MaxInputBytes {
			return use(text, line)
		}
		lastCut := lastYAMLCut
		if startsAsJSON.Match(text) {
			lastCut = lastJSONCut
		}
		c := lastCut(text)
		if c.end == 0 {
			size *= 2
			continue
		}
		rest := slices.Concat(c.head, text[c.next:])
		next := line + bytes.Count(text[:c.next], []byte("\n")) - bytes.Count(c.head, []byte("\n"))
		if err := use(append(text[:c.end], c.tail...), line); err != nil {
			return err
		}
		text, line = rest, next
	}
}

var startsAsJSON = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*"`)

// A cut ends a part with a tail, and starts the next with a head.
type cut struct {
	end, next  int
	head, tail []byte
}

var (
	itemsKey = regexp.MustCompile(`(?m)^items:[ \t]*\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( *-[ \r\n])`)
	kindKey  = regexp.MustCompile(`(?m)(?:^kind|"kind"\s*):\s*["']?(\w*)`)
)

// kindIn reports whether a head names a kind, and whether it may be a list's. kubectl writes the kind last.
func kindIn(head []byte) (isNamed, mayBeList bool) {
	match := kindKey.FindSubmatch(head)
	return match != nil, match == nil || bytes.HasSuffix(match[1], []byte("List"))
}

func lastYAMLCut(text []byte) cut {
	if end := bytes.LastIndex(text, []byte("\n---")) + 1; end > 0 && len(text) > end+3 && hasMarker(text[end:], "---") {
		return cut{end: end, next: end}
	}
	at := itemsKey.FindSubmatchIndex(text[:min(len(text), SmallDocument)])
	if at == nil {
		return cut{}
	}
	c := cut{head: text[:at[2]]}
	isNamed, mayBeList := kindIn(c.head)
	if !isNamed {
		c.tail = []byte("kind: List\n")
	}
	if end := bytes.LastIndex(text, append([]byte("\n"), text[at[2]:at[3]]...)) + 1; end > at[2] && mayBeList {
		c.end, c.next = end, end
	}
	return c
}

var opensItems = regexp.MustCompile(`"items"\s*:\s*\[$`)

// openedList returns the head and the tail of the array that a text ends in, if that has objects.
func openedList(head []byte, depth int) cut {
	if depth == 1 {
		return cut{head: head, tail: []byte("]")}
	}
	switch isNamed, mayBeList := kindIn(head); {
	case !mayBeList || !opensItems.Match(head[max(0, len(head)-32):]):
		return cut{}
	case isNamed:
		return cut{head: head, tail: []byte("]}")}
	}
	return cut{head: head, tail: []byte(`],"kind":"List"}`)}
}

// lastJSONCut finds the end of a whole value, or of an item of one that is a list or an array.
func lastJSONCut(text []byte) (last cut) {
	var list cut
	depth, start, itemDepth := 0, 0, -1
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{':
			depth++
		case '[':
			depth++
			if depth <= 2 && itemDepth < 0 {
				if list = openedList(text[start:i+1], depth); list.head != nil {
					itemDepth = depth
				}
			}
		case '}', ']':
			depth--
			if depth < itemDepth {
				itemDepth = -1
			}
			if depth == 0 {
				last, start = cut{end: i + 1, next: i + 1}, i+1
			}
		case ',':
			if depth == itemDepth {
				last = cut{i, i + 1, list.head, list.tail}
			}
		}
	}
	return last
}
