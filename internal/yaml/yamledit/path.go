package yamledit

import (
	"strconv"

	"github.com/vpagen/vpagen/internal/yaml"
)

// PathTo returns the path that FindIn takes for the scalar at an offset of the Text, and the line of its document.
// The path is nil if no scalar is there.
func (f *File) PathTo(offset int) (line int, path []string) {
	for _, chunk := range f.chunks {
		if offset >= len(chunk.Text) {
			offset -= len(chunk.Text)
		} else if d, err := f.documentAt(chunk.Line); err == nil {
			return chunk.Line, d.pathTo(d.root, offset)
		} else {
			break
		}
	}
	return 0, nil
}

// pathTo goes down through the last child that starts at or before the offset.
func (d *document) pathTo(n *yaml.Node, offset int) (path []string) {
	for len(n.Content) > 0 {
		i := len(n.Content) - 1
		for i > 0 && d.offset(n.Content[i]) > offset {
			i--
		}
		switch {
		case n.Kind == yaml.SequenceNode:
			path = append(path, strconv.Itoa(i))
		case i%2 == 1:
			path = append(path, n.Content[i-1].Value)
		default:
			return nil
		}
		n = n.Content[i]
	}
	if at, isPlain := d.scalar(n); isPlain && at.start <= offset && offset < at.end {
		return path
	}
	if inner, err := d.openEmbedded(n); err == nil {
		if rest := inner.pathTo(inner.root, offset-d.embedded[n].at.start); rest != nil {
			return append(path, rest...)
		}
	}
	return nil
}
