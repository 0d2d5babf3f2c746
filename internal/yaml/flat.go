package yaml

import "go.yaml.in/yaml/v3"

// Flat is a tree in columns, which is stored and read back many times faster than its text is parsed.
// It has no comments.
type Flat struct {
	// Shapes has each node's kind, style, line, column and number of children, and Texts its tag and value.
	Shapes []int32
	Texts  []string
}

const shapeSize, textsSize = 5, 2

// Flatten takes a tree with no aliases.
func Flatten(root *Node) (f Flat) {
	var add func(n *Node)
	add = func(n *Node) {
		f.Shapes = append(f.Shapes, int32(n.Kind), int32(n.Style), int32(n.Line), int32(n.Column),
			int32(len(n.Content)))
		f.Texts = append(f.Texts, n.Tag, n.Value)
		for _, child := range n.Content {
			add(child)
		}
	}
	add(root)
	return f
}

// Tree undoes Flatten.
func (f Flat) Tree() *Node {
	nodes := make([]Node, len(f.Shapes)/shapeSize)
	children, next := make([]*Node, len(nodes)), 0
	var take func() *Node
	take = func() *Node {
		n, shape, texts := &nodes[next], f.Shapes[next*shapeSize:], f.Texts[next*textsSize:]
		next++
		*n = Node{Kind: yaml.Kind(shape[0]), Style: yaml.Style(shape[1]), Line: int(shape[2]), Column: int(shape[3]),
			Tag: texts[0], Value: texts[1]}
		if count := shape[4]; count > 0 {
			n.Content, children = children[:count:count], children[count:]
		}
		for i := range n.Content {
			n.Content[i] = take()
		}
		return n
	}
	return take()
}
