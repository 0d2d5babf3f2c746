package helm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// parse accepts what Helm and the API server accept, such as a key that a chart writes twice.
func (c call) parse(text []byte) ([]*manifest.Document, error) {
	const name = "helm's output"
	documents, err := c.run.Parse(name, text)
	if err != nil {
		documents, err = c.run.Parse(name, normalize(text))
	}
	if err != nil {
		return nil, helmError("its output is not valid: " + finding.From(err)[0].Message)
	}
	if c.InExpansion {
		documents = slices.DeleteFunc(documents, func(d *manifest.Document) bool {
			return d.Envelope == nil && len(d.Items) == 1 && d.Items[0].GroupKind() == kube.SecretKind
		})
	}
	return documents, nil
}

// normalize encodes again each document that our stricter parser refuses, unless it breaks a limit.
func normalize(text []byte) []byte {
	var out yaml.Stream
	for _, chunk := range yaml.Split(text) {
		if _, err := yaml.ParseOne("", chunk.Text); err != nil {
			if _, pastLimit := yaml.ParseWithinLimits("", chunk.Text); pastLimit == nil {
				chunk.Text = reencode(chunk.Text)
			}
		}
		out.Add(chunk.Text)
	}
	return out.Bytes()
}

// reencode returns a document as Helm's own parser reads it, in which the last of two equal keys wins.
func reencode(document []byte) []byte {
	text, err := sigsyaml.YAMLToJSON(document)
	if err == nil {
		text, err = sigsyaml.JSONToYAML(text)
	}
	if err != nil {
		return document
	}
	return slices.Concat([]byte("---\n"), sourceComment.Find(document), []byte("\n"), text)
}

var templatePosition = regexp.MustCompile(`[\w./-]+/templates/[\w./-]+(:\d+)*`)

// explain turns a failure into a finding. It is only a warning if the cause is a value that only the cluster has,
// since that cannot be fixed in Git.
func (c call) explain(err error) error {
	failed, fromHelm := errors.AsType[helmError](err)
	if !fromHelm {
		return err
	}
	message := string(failed)
	place := templatePosition.FindString(message)
	cause := fmt.Sprintf("%.600s", message)
	if c.Sensitive {
		cause = "it fails in " + cmp.Or(place, "the chart") + " (its words are withheld, as they may quote a Secret)"
	}
	// helm's exit status is the same for every error, so only its text tells a syntax error from a missing value.
	isSyntaxError := strings.Contains(message, "parse error at")
	if source.IsUnknown(message) || c.Incomplete && !isSyntaxError && place != "" {
		return source.Unseen(source.FixCommitValue,
			"its chart does not render without values that only the cluster has: %s", cause)
	}
	return finding.Errorf(finding.Position{}, "helm template: %s", cause).WithFix("correct the values, or the chart")
}
