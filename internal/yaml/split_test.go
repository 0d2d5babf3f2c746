package yaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

// libraryDocuments describes each document that is not empty, as the YAML library reads it.
func libraryDocuments(text []byte, firstLine int) (documents []string, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			documents = append(documents, fmt.Sprint(root.Line+firstLine-1, describe(root)))
		}
	}
}

func describe(n *Node) string {
	var children []string
	for _, child := range n.Content {
		children = append(children, describe(child))
	}
	return fmt.Sprintf("(%d %s %q %s)", n.Kind, n.Tag, n.Value, children)
}

// beyondTheSpec finds what the library allows between documents and YAML does not:
// an alias of an earlier document's anchor, or a directive with no "..." before it.
func beyondTheSpec(text []byte, err error) bool {
	return err != nil && (strings.Contains(err.Error(), "unknown anchor") || lateDirective.Match(text))
}

var lateDirective = regexp.MustCompile(`[\n\r\x{85}\x{2028}\x{2029}]%`)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"",
		"a: 1",
		"a: 1\n---\nb: 2\n",
		"---\n---\n",
		"# c\n--- # d\na\n...\n# e\n---\nb",
		"a: |\n  ---\n  x\n---\nb: 2",
		"a\r\n---\r\nb\r---\rc\u0085---\u2028d",
		"--- a\n--- [b]\n---\t{c: d}\n",
		"a\n----\n---b\n ---\n",
		"--- |\n a\n...\n...\n--- >+\n b\n\n---\n",
		"%YAML 1.1\n---\na\n...\n%TAG !e! tag:e,\n# c\n---\n!e!x b\n",
		"a: &x 1\nb: *x\n---\nc: \"d\n  --- e\"\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var joined []byte
		for _, chunk := range Split(text) {
			if chunk.Offset != len(joined) {
				t.Fatalf("a chunk claims offset %d, and is at %d", chunk.Offset, len(joined))
			}
			joined = append(joined, chunk.Text...)
		}
		if !bytes.Equal(joined, text) {
			t.Fatalf("the chunks join to %q", joined)
		}
		// The library takes a byte order mark after the first byte for text.
		want, err := libraryDocuments(text, 1)
		if err != nil || !utf8.Valid(text) || bytes.Contains(text, byteOrderMark) {
			return
		}
		var got []string
		for _, chunk := range Split(text) {
			documents, err := libraryDocuments(parseable(chunk.Text), chunk.Line)
			if beyondTheSpec(text, err) {
				return
			}
			if err != nil || len(documents) > 1 {
				t.Fatalf("chunk %q has %d documents: %v", chunk.Text, len(documents), err)
			}
			got = append(got, documents...)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}
