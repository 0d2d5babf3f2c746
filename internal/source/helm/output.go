package helm

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

const outputName = "helm's output"

func (c call) parse(text []byte) ([]*manifest.Document, error) {
	documents, err := c.run.Parse(outputName, text)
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

var templatePosition = regexp.MustCompile(`[\w./-]+/templates/[\w./-]+(:\d+)*`)

// explain turns a failure into a finding. It is only a warning if the cause is a value that only the cluster has,
// since that cannot be fixed in Git.
func (c call) explain(err error) error {
	failed, fromHelm := errors.AsType[helmError](err)
	if !fromHelm {
		return err
	}
	if err := c.checkValues(); err != nil {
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

// checkValues finds a broken file, of which helm has seen only a copy.
func (c call) checkValues() error {
	own := filepath.Join(cmp.Or(c.chart.folder, c.Chart.Name), "values.yaml")
	err := CheckValues(own, c.chart.files["values.yaml"])
	for _, layer := range c.Layers {
		if _, broken := ParseValues(layer.Data); layer.File == "" {
			err = cmp.Or(err, broken)
		}
		err = cmp.Or(err, CheckValues(layer.File, layer.Data))
	}
	for _, values := range c.Values {
		err = cmp.Or(err, CheckValues(path.Join(c.Chart.Name, values.InChart), c.chart.files[values.InChart]))
	}
	return err
}
