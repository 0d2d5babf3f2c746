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
	if err := validateSelection(list.Items); err != nil {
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
	entries, err := encodePlacements(out, placements)
	if err := errors.Join(err, addResults(list, result.Findings)); err != nil {
		return nil, err
	}
	successors := map[*manifest.Item]int{}
	for i, p := range placements {
		successors[p.predecessor] = i
	}
	replaced := map[int]bool{}
	for _, i := range result.Replaced {
		replaced[i] = true
	}
	for i, item := range list.Items {
		switch successor, hasSuccessor := successors[item]; {
		case hasSuccessor && entries[successor] != nil:
			out.AddEntry(entries[successor])
		case hasSuccessor || !replaced[i]:
			out.AddItem(item)
		}
	}
	for i, p := range placements {
		if p.predecessor == nil {
			out.AddEntry(entries[i])
		}
	}
	return out.Bytes()
}

// encodePlacements returns each VPA as an entry of the list. It is nil for a VPA that equals its predecessor.
func encodePlacements(out *manifest.List, placements []placement) ([][]byte, error) {
	entries := make([][]byte, len(placements))
	errs := make([]error, len(placements))
	parallel.Compute(len(placements), func(i int) { entries[i], errs[i] = placements[i].entry(out) })
	return entries, errors.Join(errs...)
}
