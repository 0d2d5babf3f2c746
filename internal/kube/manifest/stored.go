package manifest

import (
	"bytes"
	"encoding/gob"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Stored is a stream as a cache keeps it: cut into documents, and with their trees, so that nothing is parsed again.
type Stored struct {
	Documents []yaml.Chunk
	// Trees has one for each document. It is empty for what is no single object.
	Trees []yaml.Flat
}

// Store returns the bytes for Load. The text must be YAML in UTF-8.
func Store(text []byte) []byte {
	s := Stored{Documents: yaml.Split(text)}
	s.Trees = make([]yaml.Flat, len(s.Documents))
	for i, chunk := range s.Documents {
		if root, _ := (&yaml.File{}).Parse(chunk.Text, chunk.Line); yaml.IsMap(root) && !isList(root) {
			s.Trees[i] = yaml.Flatten(root)
		}
	}
	var out bytes.Buffer
	_ = gob.NewEncoder(&out).Encode(s) // it has nothing that gob refuses
	return out.Bytes()
}

// Load undoes Store.
func Load(data []byte) (s Stored, ok bool) {
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s)
	return s, err == nil
}

// Size is that of the text.
func (s Stored) Size() (size int) {
	for _, chunk := range s.Documents {
		size += len(chunk.Text)
	}
	return size
}

// ReadStored gives what Read would.
func (r Reader) ReadStored(name string, s Stored) ([]*Document, error) {
	p := parser{r, &yaml.File{Name: name, Documents: s.Documents}}
	return p.each(func(i int) (*Document, error) {
		if s.Trees[i].Shapes == nil {
			return p.document(s.Documents[i])
		}
		return p.documentOf(s.Trees[i].Tree(), s.Documents[i])
	})
}
