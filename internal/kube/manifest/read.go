// Package manifest reads Kubernetes objects from YAML or JSON as people save it,
// and writes them back without encoding again what did not change.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Document is one document of a stream: an object, a list of them, or only comments.
type Document struct {
	Items []*Item
	// Envelope is a list's own fields, without its items. It is nil for other documents.
	Envelope *yaml.Node

	// text is the document as YAML: the input's own bytes, unless that was JSON.
	text []byte
}

// Item is one object.
type Item struct {
	*kube.Object
	// Node is the object's resolved tree, if Reader.Keep asked for it.
	Node *yaml.Node
	// ReadFrom is the name of the stream, which a host or a builder may replace in the object's position.
	ReadFrom string

	// text is the object as a YAML document or, in a list, as a sequence entry at indent.
	text    []byte
	indent  int
	parsing sync.Mutex
}

// Tree returns the object's tree, and parses it again if it was not kept. Its lines are then not those of the file.
func (i *Item) Tree() *yaml.Node {
	i.parsing.Lock()
	defer i.parsing.Unlock()
	if i.Node == nil {
		i.Node = i.tree()
	}
	return i.Node
}

// TreeOnce is Tree for a caller that visits every object, whose trees together would take much memory.
func (i *Item) TreeOnce() *yaml.Node {
	i.parsing.Lock()
	defer i.parsing.Unlock()
	return i.tree()
}

func (i *Item) tree() *yaml.Node {
	if i.Node != nil {
		return i.Node
	}
	root, _ := yaml.ParseOne(i.ReadFrom, i.text) // it has parsed before
	if entries := yaml.Elements(root); len(entries) == 1 {
		return entries[0]
	}
	return root
}

// Text returns the object as it was read, with its comments.
func (i *Item) Text() []byte { return i.text }

// Objects returns the objects of the documents, in order.
func Objects(documents []*Document) (objects []*kube.Object) {
	for _, item := range Items(documents) {
		objects = append(objects, item.Object)
	}
	return objects
}

// Items returns the items of the documents, in order.
func Items(documents []*Document) []*Item {
	items := make([]*Item, 0, len(documents))
	for _, document := range documents {
		items = append(items, document.Items...)
	}
	return items
}

// Clone copies documents for another build, which is much faster than parsing them again.
func Clone(documents []*Document) []*Document {
	copies := make([]*Document, len(documents))
	for i, d := range documents {
		copies[i] = &Document{Envelope: d.Envelope, text: d.text}
		for _, item := range d.Items {
			own := &Item{Object: item.Clone(), Node: item.Node, ReadFrom: item.ReadFrom, text: item.text,
				indent: item.indent}
			copies[i].Items = append(copies[i].Items, own)
		}
	}
	return copies
}

// Reader parses streams. Its zero value keeps only the trees of configs.
type Reader struct {
	// Keep selects the objects whose trees are kept. It is called concurrently.
	Keep func(*kube.Object) bool
	// Inspect sees each object's tree before it is dropped. It is called concurrently,
	// and also for objects that a second try at their document then replaces.
	Inspect func(*kube.Object, *yaml.Node) error

	// dropsText spares the encoding of items that will never be written.
	dropsText bool
	// wholeLists turns the cutting of lists off, so that tests can compare the two ways.
	wholeLists bool
	// partSize is for tests too.
	partSize int
}

// Read parses a stream. Its error is a finding.List with every broken document.
func (r Reader) Read(name string, data []byte) ([]*Document, error) {
	file, err := yaml.Open(name, data)
	if err != nil {
		return nil, finding.From(err)
	}
	p := parser{r, file}
	return p.each(func(i int) (*Document, error) { return p.document(file.Documents[i]) })
}

// partSize keeps the trees and the text of one part to a few tens of megabytes.
const partSize = 4 << 20

// EachObject reads a stream of any length. It reports whether that has an object or a list.
func (r Reader) EachObject(name string, stream io.Reader, use func(*kube.Object)) (hasContent bool, _ error) {
	r.dropsText = true
	err := yaml.EachPart(stream, name, cmp.Or(r.partSize, partSize), func(text []byte, line int) error {
		file, err := yaml.Open(name, text)
		if problem, isPlaced := errors.AsType[finding.Finding](err); isPlaced && problem.Line > 0 {
			problem.Line += line - 1
			return problem
		} else if err != nil {
			return err
		}
		p := parser{r, file}
		documents, err := p.each(func(i int) (*Document, error) {
			chunk := file.Documents[i]
			chunk.Line += line - 1
			return p.document(chunk)
		})
		for _, d := range documents {
			hasContent = hasContent || len(d.Items) > 0 || d.Envelope != nil
			for _, item := range d.Items {
				use(item.Object)
			}
		}
		return err
	})
	return hasContent, err
}

// each reads all of the file's documents, in parallel.
func (p parser) each(read func(i int) (*Document, error)) ([]*Document, error) {
	documents, errs := make([]*Document, len(p.Documents)), make([]error, len(p.Documents))
	parallel.Compute(len(documents), func(i int) { documents[i], errs[i] = read(i) })
	if err := joinFindings(errs); err != nil {
		return nil, err
	}
	return documents, nil
}

func joinFindings(errs []error) error {
	var all finding.List
	for _, err := range errs {
		all = append(all, finding.From(err)...)
	}
	return all.Err()
}

// ResourceList returns the input's only document, if that is a ResourceList.
func ResourceList(documents []*Document) (list *Document) {
	for _, document := range documents {
		switch {
		case list == nil && yaml.Text(document.Envelope, "kind") == "ResourceList":
			list = document
		case len(document.Items) > 0:
			return nil
		}
	}
	return list
}

// SameText reports whether two items are written alike, whatever marker starts their documents.
func (i *Item) SameText(other *Item) bool {
	bare := func(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(WithoutMarks(text), []byte("---"))) }
	return bytes.Equal(bare(i.text), bare(other.text))
}
