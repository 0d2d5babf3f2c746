package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v3"

	"github.com/vpagen/vpagen/internal/yaml"
)

// A document has the library's raw nodes, with their aliases, and with lines counted from its own start.
type document struct {
	yaml.Chunk
	root *yaml.Node
	// lines has each line's bounds, without its break.
	lines   []span
	aliased map[*yaml.Node]bool
	objects map[objectKey]*yaml.Node
	edits   []*edit
	// editOf finds the edit of a node.
	editOf map[*yaml.Node]*edit
	// embedded has the documents that were opened in block scalars.
	embedded map[*yaml.Node]*embedded
	// defaultBreak is the line break for a document that has only one line.
	defaultBreak string
}

type span struct{ start, end int }

// An objectKey has more than the line, since one line of JSON can hold several objects.
type objectKey struct {
	line                  int
	kind, namespace, name string
}

// lineBreak matches the breaks that the library counts.
var lineBreak = regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)

func parseDocument(chunk yaml.Chunk) (*document, error) {
	root, err := parse(chunk.Text)
	if err != nil {
		return nil, fmt.Errorf("it is not one plain YAML or JSON document (%w)", err)
	}
	d := &document{
		Chunk:        chunk,
		root:         root,
		lines:        lineSpans(chunk.Text),
		aliased:      map[*yaml.Node]bool{},
		objects:      map[objectKey]*yaml.Node{},
		editOf:       map[*yaml.Node]*edit{},
		embedded:     map[*yaml.Node]*embedded{},
		defaultBreak: "\n",
	}
	d.index(root)
	return d, nil
}

func lineSpans(text []byte) (lines []span) {
	start := 0
	for _, at := range lineBreak.FindAllIndex(text, -1) {
		lines = append(lines, span{start, at[0]})
		start = at[1]
	}
	return append(lines, span{start, len(text)})
}

func parse(text []byte) (*yaml.Node, error) {
	// The library only knows version 1.1.
	if at := bytes.Index(text, []byte("%YAML 1.2")); at == 0 || at > 0 && text[at-1] == '\n' {
		text = bytes.Replace(text, []byte("%YAML 1.2"), []byte("%YAML 1.1"), 1)
	}
	var first, second yaml.Node
	decoder := goyaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1, Column: 1}, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows it")
	}
	return first.Content[0], nil
}

func (d *document) index(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		d.aliased[n.Alias] = true
	}
	if metadata := field(n, "metadata"); metadata != nil {
		d.objects[objectKey{d.fileLine(n), text(n, "kind"), text(metadata, "namespace"), text(metadata, "name")}] = n
	}
	for _, child := range n.Content {
		d.index(child)
	}
}

// follow returns what an alias stands for.
func follow(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// merged returns the anchored map that gives a mapping a key through <<, or nil.
func merged(n *yaml.Node, key string) *yaml.Node {
	sources := []*yaml.Node{follow(yaml.Get(n, "<<"))}
	if list := yaml.Elements(sources[0]); list != nil {
		sources = list
	}
	for _, source := range sources {
		if source != nil && field(source, key) != nil {
			return follow(source)
		}
	}
	return nil
}

// field reads a key as Kubernetes will: through aliases and merges.
func field(n *yaml.Node, key string) *yaml.Node {
	n = follow(n)
	if value := yaml.Get(n, key); value != nil {
		return follow(value)
	}
	if source := merged(n, key); source != nil {
		return field(source, key)
	}
	return nil
}

func text(n *yaml.Node, key string) string { return yaml.Text(field(n, key)) }

// fileLine returns a node's line in the whole file.
func (d *document) fileLine(n *yaml.Node) int { return d.Line + n.Line - 1 }

// offset returns where a node starts. The library counts columns in characters.
func (d *document) offset(n *yaml.Node) int {
	at := d.lines[min(n.Line, len(d.lines))-1].start
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(d.Text[at:])
		at += size
	}
	return at
}

// properties matches the anchor and the tag, which come before a node's own text.
var properties = regexp.MustCompile(`^([&!]\S*\s+(#.*\s+)*)*`)

func (d *document) contentOffset(n *yaml.Node) int {
	at := d.offset(n)
	return at + len(properties.Find(d.Text[at:]))
}

// scalar returns the bounds of a scalar with its quotes, if it is written just as it reads.
func (d *document) scalar(n *yaml.Node) (_ span, ok bool) {
	if n.Kind != yaml.ScalarNode || n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return span{}, false
	}
	start := d.contentOffset(n)
	written := quoteOf(n) + n.Value + quoteOf(n)
	return span{start, start + len(written)}, written != "" && bytes.HasPrefix(d.Text[start:], []byte(written))
}

func quoteOf(n *yaml.Node) string {
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return `"`
	case n.Style&yaml.SingleQuotedStyle != 0:
		return "'"
	}
	return ""
}

// lineEnd returns the break of a line, or of the one before if it has none.
func (d *document) lineEnd(line int) string {
	line = min(line, len(d.lines)-1)
	if line == 0 {
		return d.defaultBreak
	}
	return string(d.Text[d.lines[line-1].end:d.lines[line].start])
}
