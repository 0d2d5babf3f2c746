package yaml

import "github.com/vpagen/vpagen/internal/finding"

// maxDepth is how deep a document may nest.
const maxDepth = 500

// Aliases may add aliasAllowance bytes plus aliasFactor times the document's size, up to aliasCeiling.
const (
	aliasAllowance = 32 << 10
	aliasFactor    = 100
	aliasCeiling   = 16 << 20
	// nodeWeight is what a node counts for, in bytes, beside its text.
	nodeWeight = 8
)

// extent is the size of a subtree with its aliases expanded.
type extent struct{ bytes, depth int }

// A resolver rewrites a tree in place. An alias becomes a second pointer to
// its anchor's node, so expansion is counted but never carried out.
type resolver struct {
	start    finding.Position
	anchored map[*Node]extent
	budget   int
}

func resolve(root *Node, start finding.Position, size int) (*Node, error) {
	r := resolver{start: start, budget: min(aliasAllowance+aliasFactor*size, aliasCeiling)}
	_, err := r.visit(&root, 0)
	return root, err
}

func (r *resolver) at(n *Node) finding.Position {
	return finding.Position{File: r.start.File, Line: n.Line}
}

func (r *resolver) visit(slot **Node, depth int) (extent, error) {
	n := *slot
	n.Line += r.start.Line - 1
	if n.Kind == AliasNode {
		*slot = n.Alias
		return r.expand(n, depth)
	}
	size := extent{bytes: nodeWeight + len(n.Value)}
	if n.Kind != ScalarNode {
		size.depth = 1
		if depth >= maxDepth {
			return size, tooDeep(r.at(n))
		}
	}
	for i := range n.Content {
		child, err := r.visit(&n.Content[i], depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + child.bytes, max(size.depth, child.depth+1)}
	}
	if n.Anchor != "" {
		if r.anchored == nil {
			r.anchored = map[*Node]extent{}
		}
		r.anchored[n] = size
		n.Anchor = ""
	}
	if n.Kind == MappingNode {
		return size, r.resolveKeys(n)
	}
	return size, nil
}

func (r *resolver) expand(alias *Node, depth int) (extent, error) {
	size, complete := r.anchored[alias.Alias]
	r.budget -= size.bytes
	switch {
	case !complete:
		return size, finding.Errorf(r.at(alias), "an alias refers to a value that holds it").WithFix("break the cycle")
	case r.budget < 0:
		return size, limitErrorf(r.at(alias), "nest fewer aliases", "aliases expand this document past the limit")
	case depth+size.depth > maxDepth:
		return size, tooDeep(r.at(alias))
	}
	return size, nil
}

// resolveKeys refuses repeated keys and replaces a merge key by the pairs that it stands for.
func (r *resolver) resolveKeys(n *Node) error {
	merge := -1
	for i := 0; i < len(n.Content); i += 2 {
		switch key := n.Content[i]; {
		case key.Kind == MappingNode && n.Style == FlowStyle:
			return finding.Errorf(r.at(key), templateMessage).WithFix(templateFix)
		case key.Kind != ScalarNode:
			return finding.Errorf(r.at(key), "a key is a list or a map").WithFix("use a string")
		case key.Tag == tagMerge:
			merge = i
		}
	}
	if first, second := repeatedKey(n); second != nil {
		return finding.Errorf(r.at(second), "key %.100q is repeated from line %d", second.Value, first.Line).
			WithFix("remove one, or put --- between two objects")
	}
	if merge < 0 {
		return nil
	}
	return r.merge(n, merge)
}

func repeatedKey(n *Node) (first, second *Node) {
	const cheaperThanHashing = 32
	if len(n.Content) <= cheaperThanHashing {
		for i := 2; i < len(n.Content); i += 2 {
			if j := keyIndex(n, n.Content[i].Value); j < i {
				return n.Content[j], n.Content[i]
			}
		}
		return nil, nil
	}
	seen := make(map[string]*Node, len(n.Content)/2)
	for key := range Pairs(n) {
		if earlier := seen[key.Value]; earlier != nil {
			return earlier, key
		}
		seen[key.Value] = key
	}
	return nil, nil
}

func (r *resolver) merge(n *Node, at int) error {
	key := n.Content[at]
	sources := n.Content[at+1 : at+2]
	if sources[0].Kind == SequenceNode {
		sources = sources[0].Content
	}
	present := map[string]bool{}
	for own := range Pairs(n) {
		present[own.Value] = true
	}
	pairs := n.Content[:at:at]
	for _, source := range sources {
		if !IsMap(source) {
			return finding.Errorf(r.at(key), "<< merges something that is not a map").
				WithFix("point it at an anchored map")
		}
		for name, value := range Pairs(source) {
			if !present[name.Value] {
				present[name.Value] = true
				pairs = append(pairs, name, value)
			}
		}
	}
	pairs = append(pairs, n.Content[at+2:]...)
	n.Content = pairs
	return nil
}
