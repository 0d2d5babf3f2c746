package argocd

import (
	"cmp"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

type setSpec struct {
	GoTemplate        bool     `json:"goTemplate"`
	GoTemplateOptions []string `json:"goTemplateOptions"`
	TemplatePatch     string   `json:"templatePatch"`
}

// A set is an ApplicationSet that is being built.
type set struct {
	setSpec
	run *source.Run
	// files has those that its generators read.
	files []string
}

// buildSet makes the Applications, which the loader then follows like any other.
func buildSet(run *source.Run, site *source.Site) (made source.Output, _ error) {
	spec, err := source.DecodeSpec[setSpec](site.Item)
	if err != nil {
		return made, err
	}
	s, root := &set{setSpec: spec, run: run}, yaml.Get(site.Item.Tree(), "spec")
	var errs []error
	for _, generator := range yaml.Elements(root, "generators") {
		all, err := s.generate(generator, 0)
		errs = append(errs, err)
		// What a generator's own template sets wins.
		template := yaml.Get(root, "template")
		for _, body := range yaml.Pairs(generator) {
			template = yaml.Merge(template, withoutBlanks(yaml.Get(body, "template")))
		}
		for _, parameters := range all {
			documents, err := s.application(template, parameters, site.Namespace)
			if err != nil {
				return made, finding.Errorf(run.Locate(site.Item.Object, "spec", "template"), "its template fails: %.500s", finding.From(err)[0].Message).
					WithFix("correct it, or the generator's parameters")
			}
			made.Documents = append(made.Documents, documents...)
		}
	}
	made.Files, site.Step.Files = s.files, s.files
	for _, o := range manifest.Objects(made.Documents) {
		o.SetOrigin(&kube.Origin{Step: site.Step, Sensitive: site.Item.IsSensitive()})
	}
	return made, errors.Join(errs...)
}

// withoutBlanks drops the empty values that a generator's template has only because its schema requires them.
func withoutBlanks(n *yaml.Node) *yaml.Node {
	if !yaml.IsMap(n) {
		if yaml.IsNull(n) || n.Value == "" && len(n.Content) == 0 {
			return nil
		}
		return n
	}
	kept := yaml.Map()
	for key, value := range yaml.Pairs(n) {
		if value = withoutBlanks(value); value != nil {
			yaml.Set(kept, key.Value, value)
		}
	}
	return kept
}

func (s *set) application(template *yaml.Node, p parameters, namespace string) ([]*manifest.Document, error) {
	root, err := s.fillTree(template, p)
	if err != nil || !yaml.IsMap(root) {
		return nil, cmp.Or(err, errors.New("there is none"))
	}
	text, err := yaml.JSON(root, yaml.Kubectl)
	if err == nil && s.TemplatePatch != "" {
		text, err = s.patch(text, p)
	}
	if err == nil {
		text, err = jsonpatch.MergePatch(text, fmt.Appendf(nil, `{"apiVersion":"argoproj.io/v1alpha1","kind":"Application","metadata":{"namespace":%q}}`, namespace))
	}
	if err != nil {
		return nil, err
	}
	return s.run.Parse("", text)
}

func (s *set) patch(application []byte, p parameters) ([]byte, error) {
	text, err := s.fill(s.TemplatePatch, p)
	if err != nil {
		return nil, err
	}
	patch, err := sigsyaml.YAMLToJSON([]byte(text))
	if err != nil || string(patch) == "null" {
		return application, err
	}
	return jsonpatch.MergePatch(application, patch)
}
