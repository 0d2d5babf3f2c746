package krm

import (
	"cmp"
	"errors"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/profiles"
)

func renderList(list *manifest.Document, options stream.Options) fn.Result {
	// The host encoded these objects, so their lines are not those of any file.
	for _, item := range list.Items {
		item.MoveTo(pathOf(item.Annotations))
		yaml.ForgetLines(item.Node)
	}
	if options.Config == nil {
		var err error
		if options.Config, err = functionConfig(yaml.Get(list.Envelope, "functionConfig")); err != nil {
			return fn.Result{Findings: finding.From(err)}
		}
	}
	if err := checkSelection(list.Items); err != nil {
		return fn.Result{Findings: finding.From(err)}
	}
	options.AllowEmpty = true
	return stream.Render([]*manifest.Document{list}, options)
}

// functionConfig returns nil for none, and for the empty ConfigMap that hosts send in its place.
func functionConfig(root *yaml.Node) (*profiles.Config, error) {
	data := yaml.Get(root, "data")
	isBare := yaml.Text(root, "kind") == "ConfigMap" && (yaml.IsNull(data) || len(data.Content) == 0)
	if yaml.IsNull(root) || len(root.Content) == 0 || isBare {
		return nil, nil
	}
	yaml.ForgetLines(root)
	annotations := yaml.Get(root, "metadata", "annotations")
	file := cmp.Or(yaml.Text(annotations, pathKey), yaml.Text(annotations, legacyPathKey), "functionConfig")
	return profiles.ParseNode(file, root)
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
