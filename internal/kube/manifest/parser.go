package manifest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A parser turns the chunks of one file into documents.
type parser struct {
	Reader
	*yaml.File
}

// maxBytesInFlight bounds the text of the large documents that are parsed at the same time,
// since a tree can take 100 times the memory of its text.
const maxBytesInFlight = 2 << 20

var largeDocuments = semaphore.NewWeighted(maxBytesInFlight)

// acquire waits until there is room for a document's tree.
func acquire(text []byte) (release func()) {
	if len(text) < yaml.SmallDocument {
		return func() {}
	}
	weight := int64(min(len(text), maxBytesInFlight))
	_ = largeDocuments.Acquire(context.Background(), weight) // fails only when the context ends
	return func() { largeDocuments.Release(weight) }
}

func (p parser) document(chunk yaml.Chunk) (*Document, error) {
	document, err := p.cutDocument(chunk)
	if document != nil || err != nil {
		return document, err
	}
	defer acquire(chunk.Text)()
	root, err := p.Parse(chunk.Text, chunk.Line)
	if err != nil {
		if chunk.Text = asHelmReads(chunk.Text); chunk.Text != nil {
			root, err = p.Parse(chunk.Text, chunk.Line)
		}
	}
	if err != nil {
		return nil, err
	}
	return p.documentOf(root, chunk)
}

func (p parser) documentOf(root *yaml.Node, chunk yaml.Chunk) (document *Document, err error) {
	document = &Document{}
	if !p.IsJSON {
		document.text = chunk.Text
	}
	switch {
	case yaml.IsNull(root):
		return document, nil
	case isList(root):
		document.Items, err = p.listItems(root)
		document.Envelope = root
		yaml.Delete(root, "items")
		return document, err
	case p.IsJSON && !p.dropsText:
		document.text, err = yaml.Encode(root)
		if err != nil {
			return nil, err
		}
	}
	item, err := p.item(root, nil)
	if err != nil {
		return nil, err
	}
	item.text = document.text
	document.Items = []*Item{item}
	return document, nil
}

// cutDocument reads a list item by item. It returns neither a document nor an error if the text is to be parsed whole.
func (p parser) cutDocument(chunk yaml.Chunk) (*Document, error) {
	list, err := p.CutItems(chunk)
	if err != nil {
		return nil, err
	}
	if list == nil || p.wholeLists {
		return nil, nil
	}
	envelope, err := p.Parse(list.Envelope, chunk.Line)
	if err != nil || !isList(envelope) || !list.Fits(envelope, chunk.Line) {
		return nil, nil //nolint:nilerr // The whole document gives the better error.
	}
	yaml.Delete(envelope, "items")
	items, errs := make([]*Item, len(list.Items)), make([]error, len(list.Items))
	parallel.Compute(len(items), func(i int) {
		items[i], errs[i] = p.cutItem(list.Items[i].Text, chunk.Line+list.Items[i].Line-1, list.Indent, envelope)
	})
	document := &Document{Items: items, Envelope: envelope}
	if !p.IsJSON {
		document.text = chunk.Text
	}
	// A list too large to be parsed whole has only these errors to give.
	if err := joinFindings(errs); err != nil && len(chunk.Text) > yaml.MaxObjectBytes {
		return nil, err
	}
	if slices.Contains(items, nil) {
		return nil, nil
	}
	return document, nil
}

// cutItem parses one item on its own. It returns neither an item nor an error if that takes the whole list.
func (p parser) cutItem(text []byte, line, indent int, envelope *yaml.Node) (*Item, error) {
	defer acquire(text)()
	root, err := p.Parse(text, line)
	if err != nil {
		return nil, err
	}
	if !p.IsJSON {
		entries := yaml.Elements(root)
		if len(entries) != 1 {
			return nil, nil
		}
		root = entries[0]
	}
	if isList(root) {
		return nil, nil
	}
	if p.IsJSON {
		return p.encodedItem(root, envelope)
	}
	item, err := p.item(root, envelope)
	if err != nil {
		return nil, err
	}
	item.text, item.indent = text, indent
	return item, nil
}

func (p parser) listItems(list *yaml.Node) (items []*Item, err error) {
	var errs []error
	for _, root := range yaml.Elements(list, "items") {
		if isList(root) {
			nested, err := p.listItems(root)
			items = append(items, nested...)
			errs = append(errs, err)
			continue
		}
		item, err := p.encodedItem(root, list)
		items = append(items, item)
		errs = append(errs, err)
	}
	return items, joinFindings(errs)
}

func (p parser) encodedItem(root, envelope *yaml.Node) (*Item, error) {
	item, err := p.item(root, envelope)
	if err != nil || p.dropsText {
		return item, err
	}
	item.text, err = yaml.Encode(yaml.Sequence(root))
	return item, err
}

// inheritType fills in an item's type from its list: the API server leaves it out of the items of a DeploymentList.
func inheritType(root, envelope *yaml.Node) {
	kind := strings.TrimSuffix(yaml.Text(envelope, "kind"), "List")
	if kind == "" || kind == "Resource" || !yaml.IsMap(root) {
		return
	}
	apiVersion := cmp.Or(yaml.Text(root, "apiVersion"), yaml.Text(envelope, "apiVersion"))
	yaml.Set(root, "apiVersion", yaml.String(apiVersion))
	yaml.Set(root, "kind", yaml.String(cmp.Or(yaml.Text(root, "kind"), kind)))
}

func (p parser) item(root, envelope *yaml.Node) (*Item, error) {
	inheritType(root, envelope)
	for _, field := range []string{"apiVersion", "kind"} {
		if yaml.Text(root, field) == "" {
			return nil, finding.Errorf(p.At(root.Line), "this is not a Kubernetes object: it has no %s", field).
				WithFix("add it, or leave this document out")
		}
	}
	o, err := kube.Read(root, p.Name)
	if err != nil {
		return nil, err
	}
	if p.Inspect != nil {
		if err := p.Inspect(o, root); err != nil {
			return nil, err
		}
	}
	item := &Item{Object: o, ReadFrom: p.Name}
	if o.GroupKind() == kube.ConfigKind || (p.Keep != nil && p.Keep(o)) {
		item.Node = root
	}
	return item, nil
}

func isList(root *yaml.Node) bool {
	kind, items := yaml.Text(root, "kind"), yaml.Get(root, "items")
	if items == nil {
		return kind == "List" || kind == "ResourceList"
	}
	return strings.HasSuffix(kind, "List") && (yaml.IsNull(items) || items.Kind == yaml.SequenceNode)
}
