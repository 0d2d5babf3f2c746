package krm

import (
	"errors"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/internal/yaml"
)

func renderList(list *manifest.Document, options stream.Options) fn.Result {
	// The host encoded these objects, so their lines are not those of any file.
	for _, item := range list.Items {
		item.MoveTo(finding.Position{File: pathOf(item.Annotations)})
		yaml.ForgetLines(item.Node)
	}
	if err := checkSelection(list.Items); err != nil {
		return fn.Result{Findings: finding.From(err)}
	}
	options.AllowEmpty = true
	return stream.Render(source.FromDocuments("stdin", []*manifest.Document{list}), options)
}

// writeList puts each regenerated VPA in the place of its predecessor, and new ones at the end.
func writeList(list *manifest.Document, result fn.Result) ([]byte, error) {
	out := manifest.NewList(list)
	if result.Failed() {
		result.Replaced, result.Decisions = nil, nil
	}
	placements := place(list.Items, result)
	entries, errs := make([][]byte, len(placements)), make([]error, len(placements))
	parallel.Compute(len(placements), func(i int) {
		var root *yaml.Node
		if root, errs[i] = placements[i].node(); root != nil {
			entries[i], errs[i] = out.Entry(root)
		}
	})
	successors, replaced := map[*manifest.Item]int{}, map[int]bool{}
	for i, p := range placements {
		successors[p.predecessor] = i
	}
	for _, i := range result.Replaced {
		replaced[i] = true
	}
	for i, item := range list.Items {
		switch successor, succeeded := successors[item]; {
		case succeeded && entries[successor] != nil:
			out.AddEntry(entries[successor])
		case succeeded || !replaced[i]:
			out.AddItem(item)
		}
	}
	for i, p := range placements {
		if p.predecessor == nil {
			out.AddEntry(entries[i])
		}
	}
	if err := errors.Join(append(errs, addResults(list, result.Findings))...); err != nil {
		return nil, err
	}
	return out.Bytes()
}
