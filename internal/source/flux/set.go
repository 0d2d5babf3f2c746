package flux

import (
	"bytes"
	"encoding/json"
	"errors"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

const (
	operatorGroup = "fluxcd.controlplane.io"
	// copyFromKey has a ResourceSet fill a ConfigMap or a Secret from another.
	copyFromKey = operatorGroup + "/copyFrom"
)

type setSpec struct {
	commonSpec
	inputSpec
	templates
	Steps []templates `json:"steps"`
}

type templates struct {
	Resources         []json.RawMessage `json:"resources"`
	ResourcesTemplate string            `json:"resourcesTemplate"`
}

// buildSet makes a ResourceSet's objects, of which the loader follows the deployers like any other.
func (d deployer) buildSet() (source.Output, error) {
	spec, err := source.DecodeSpec[setSpec](d.Item)
	if err != nil {
		return source.Output{}, err
	}
	inputs, unseen, err := d.inputsOf(spec.inputSpec)
	if err != nil {
		return source.Output{}, err
	}
	var documents []*manifest.Document
	isMade := map[kube.Key]bool{}
	for _, text := range spec.texts() {
		for _, input := range inputs {
			more, err := d.fill(text, input)
			if err != nil {
				return source.Output{}, d.explainTemplate(err)
			}
			// Of two objects with one name, the first counts.
			for _, document := range more {
				for _, o := range manifest.Objects([]*manifest.Document{document}) {
					if !isMade[o.Key("")] && o.Annotations[operatorGroup+"/reconcile"] != "disabled" {
						isMade[o.Key("")], documents = true, append(documents, document)
						break
					}
				}
			}
		}
	}
	made := d.adopt(documents, spec.commonSpec)
	made.Findings = unseen
	return made, nil
}

// texts returns the templates in order. An object is one as the operator encodes it.
func (spec setSpec) texts() (texts []string) {
	for _, step := range append([]templates{spec.templates}, spec.Steps...) {
		for _, object := range step.Resources {
			text, _ := sigsyaml.JSONToYAML(object) // it was decoded from JSON
			texts = append(texts, string(text))
		}
		texts = append(texts, step.ResourcesTemplate)
	}
	return texts
}

func (d deployer) fill(text string, values input) ([]*manifest.Document, error) {
	filled, err := execute(text, values)
	if err != nil {
		return nil, err
	}
	return d.run.Parse("", filled)
}

func execute(text string, values input) ([]byte, error) {
	toYAML := func(value any) (string, error) {
		text, err := sigsyaml.Marshal(value)
		return string(text), err
	}
	parsed, err := template.New("").Delims("<<", ">>").Option("missingkey=error").
		Funcs(sprig.HermeticTxtFuncMap()).
		Funcs(template.FuncMap{
			"inputs":  func() input { return values },
			"slugify": func(text string) string { return source.Slug(text, 63, true) },
			"toYaml":  toYAML, "mustToYaml": toYAML,
		}).Parse(text)
	var out bytes.Buffer
	if err == nil {
		err = parsed.Execute(&out, nil)
	}
	return out.Bytes(), err
}

func (d deployer) explainTemplate(err error) error {
	cause := finding.From(err)[0].Message
	_, isExecution := errors.AsType[template.ExecError](err)
	if isExecution && source.IsUnknown(string(d.Item.Text())) {
		return source.Unseen(source.FixCommitValue, "its template fails without a value that only the cluster has")
	}
	if d.Item.IsSensitive() {
		cause = "its words are withheld, as they may quote a Secret"
	}
	return finding.Errorf(d.run.Locate(d.Item.Object, "spec"), "a template fails: %.500s", cause).
		WithFix("correct it, or the inputs")
}
