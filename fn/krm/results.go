package krm

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// result is an entry of a ResourceList's results.
type result struct {
	Message     string           `json:"message"`
	Severity    finding.Severity `json:"severity"`
	ResourceRef fn.Ref           `json:"resourceRef,omitzero"`
	File        resultFile       `json:"file,omitzero"`
	Tags        resultTags       `json:"tags,omitzero"`
}

type resultFile struct {
	Path  string `json:"path"`
	Index int    `json:"index,omitempty"`
}

type resultTags struct {
	Check string `json:"check"`
}

func resultNodes(findings []fn.Finding, items []*manifest.Item) (*yaml.Node, error) {
	indexes := map[fn.Ref]int{}
	for _, item := range items {
		indexes[item.Ref] = indexOf(item.Annotations)
	}
	results := make([]result, len(findings))
	for i, f := range findings {
		results[i] = result{Message: f.Text(), Severity: f.Severity, ResourceRef: f.Object, Tags: resultTags{f.Check}}
		if f.File != "" {
			results[i].File = resultFile{f.File, indexes[f.Object]}
		}
	}
	return yaml.From(results)
}

// addResults appends the findings to the results that earlier functions left.
func addResults(list *manifest.Document, findings []fn.Finding) error {
	if len(findings) == 0 {
		return nil
	}
	ours, err := resultNodes(findings, list.Items)
	if err != nil {
		return err
	}
	earlier := yaml.Elements(list.Envelope, "results")
	yaml.Set(list.Envelope, "results", yaml.Sequence(slices.Concat(earlier, ours.Content)...))
	return nil
}

func mentionsResourceList(input []byte) bool { return bytes.Contains(input, []byte("ResourceList")) }

// passThrough returns a ResourceList as it came, with the findings as results where they can be appended safely.
// It works on the text, since the input may not parse. For a stream it returns nothing.
func passThrough(input []byte, findings []fn.Finding) []byte {
	if !mentionsResourceList(input) {
		return nil
	}
	hasLine := func(pattern string) bool { return regexp.MustCompile(`(?m)^` + pattern).Match(input) }
	if !hasLine(`kind: *["']?ResourceList\b`) {
		if hasLine(`\A\s*\{(?s:.*)"kind" *: *"ResourceList"`) {
			return input // JSON, which text cannot be appended to
		}
		return nil
	}
	results, err := resultNodes(findings, nil)
	if err != nil || hasLine(`(results:|\.\.\.)`) || !bytes.HasSuffix(input, []byte("\n")) {
		return input
	}
	text, err := yaml.Encode(results)
	if err != nil {
		return input
	}
	return slices.Concat(input, []byte("results:\n"), text)
}
