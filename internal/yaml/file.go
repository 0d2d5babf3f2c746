package yaml

import "github.com/vpagen/vpagen/internal/finding"

// File is a stream of YAML or JSON, cut into documents that are not yet parsed.
type File struct {
	Name      string
	Documents []Chunk
	IsJSON    bool
}

// Open cuts a stream, in UTF-8 or UTF-16, into its documents.
func Open(name string, data []byte) (*File, error) {
	if err := CheckInputSize(name, len(data)); err != nil {
		return nil, err
	}
	text, err := ToUTF8(name, data)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name}
	f.Documents, f.IsJSON = splitJSON(text)
	if !f.IsJSON && len(f.Documents) <= maxDocuments {
		f.Documents = split(text, maxDocuments)
	}
	if len(f.Documents) > maxDocuments {
		return nil, tooManyDocuments(f.At(0))
	}
	return f, nil
}

// At returns the position of a line.
func (f *File) At(line int) finding.Position { return finding.Position{File: f.Name, Line: line} }

// Parse parses a document of the file, or a part of one, that starts at a line.
func (f *File) Parse(text []byte, line int) (*Node, error) {
	if err := checkDocumentSize(text, f.At(line)); err != nil {
		return nil, err
	}
	if f.IsJSON {
		return ParseJSON(text, f.At(line))
	}
	return Parse(parseable(text), f.At(line))
}

// CutItems takes a document's items apart. It returns nil if the document has to be parsed whole.
func (f *File) CutItems(document Chunk) (*CutList, error) {
	cut := cutYAMLList
	if f.IsJSON {
		cut = cutJSONList
	}
	switch list, ok := cut(document.Text); {
	case len(list.Items) > maxDocuments:
		return nil, tooManyDocuments(f.At(document.Line))
	case ok:
		return &list, nil
	}
	return nil, nil
}

// ParseOne parses a file that holds one YAML or JSON document of any shape. An empty file gives nil.
func ParseOne(name string, data []byte) (root *Node, err error) {
	f, err := Open(name, data)
	if err != nil {
		return nil, err
	}
	for _, chunk := range f.Documents {
		switch n, err := f.Parse(chunk.Text, chunk.Line); {
		case err != nil:
			return nil, err
		case n != nil && root != nil:
			return nil, secondDocument(f.At(n.Line))
		case n != nil:
			root = n
		}
	}
	return root, nil
}
