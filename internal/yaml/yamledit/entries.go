package yamledit

import (
	"bytes"
	"errors"
	"slices"

	"github.com/vpagen/vpagen/internal/yaml"
)

// The functions here add and remove whole entries. Each takes a file's text in UTF-8 and a line of
// one of its documents, and returns the new text. The lines above the change keep their numbers.

// Append adds the entries of a mapping or a list to the one at a path of keys, which need not exist.
func Append(text []byte, line int, more *yaml.Node, path ...string) ([]byte, error) {
	return restructure(text, line, func(d *document, want *yaml.Node) ([]splice, error) {
		merged := &yaml.Node{Kind: more.Kind, Content: more.Content}
		if present := yaml.Get(want, path...); !yaml.IsNull(present) {
			merged.Content = slices.Concat(present.Content, more.Content)
		}
		yaml.Set(yaml.MapAt(want, path[:len(path)-1]...), path[len(path)-1], merged)
		at := place{node: d.root}
		for i, key := range path {
			next := descend(at.node, key)
			if next.node == nil {
				holder := yaml.Map()
				yaml.Set(yaml.MapAt(holder, path[i:len(path)-1]...), path[len(path)-1], more)
				return d.appendTo(at, holder)
			}
			at = next
		}
		return d.appendTo(at, more)
	})
}

// fromText is Open for text that is in UTF-8 already, and keeps a byte order mark.
func fromText(text []byte) *File {
	return &File{text: text, chunks: yaml.Split(text), documents: map[int]*document{}}
}

// restructure calls edit, which changes a copy of the document's tree and returns the splices for the same change.
// It fails unless the spliced text parses to that tree.
func restructure(text []byte, line int, edit func(d *document, want *yaml.Node) ([]splice, error)) ([]byte, error) {
	f := fromText(text)
	d, err := f.documentAt(line)
	if err != nil {
		return nil, err
	}
	want, err := yaml.ParseOne("", d.Text)
	switch {
	case err != nil:
		return nil, err
	case !yaml.IsMap(want):
		return nil, errors.New("the document is no map of keys and values")
	case isSigned(d.root):
		return nil, errSigned
	}
	splices, err := edit(d, want)
	if err != nil {
		return nil, err
	}
	edited := applySplices(d.Text, splices)
	got, parseErr := yaml.ParseOne("", edited)
	gotJSON, gotErr := yaml.JSON(got, yaml.Modern)
	wantJSON, wantErr := yaml.JSON(want, yaml.Modern)
	if errors.Join(parseErr, gotErr, wantErr) != nil || !bytes.Equal(gotJSON, wantJSON) {
		return nil, unsafeLayout(d.Line)
	}
	return f.replaceDocument(d, edited), nil
}

func (f *File) replaceDocument(d *document, text []byte) (out []byte) {
	for _, chunk := range f.chunks {
		if chunk.Line == d.Line {
			out = append(out, text...)
		} else {
			out = append(out, chunk.Text...)
		}
	}
	return out
}
