package argocd

import (
	"cmp"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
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
	// files has the files that its generators read.
	files []string
	// registered has the clusters that its generators may choose from.
	registered []kube.Cluster
	// hasHome is true if the cluster that Argo CD runs in is registered, or may be.
	hasHome bool
}

// buildSet makes the Applications, which the loader then follows like any other.
func buildSet(run *source.Run, req *source.Request) (made source.Output, _ error) {
	spec, err := source.DecodeSpec[setSpec](req.Item)
	if err != nil {
		return made, err
	}
	s := &set{setSpec: spec, run: run}
	root := yaml.Get(req.Item.Tree(), "spec")
	made.Unseen = s.findClusters(root)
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
			documents, err := s.application(template, parameters, req.Namespace)
			if err != nil {
				at := run.Locate(req.Item.Object, "spec", "template")
				return made, finding.Errorf(at, "its template fails: %.500s", finding.From(err)[0].Message).
					WithFix("correct it, or the generator's parameters")
			}
			made.Documents = append(made.Documents, documents...)
		}
	}
	made.Files = s.files
	req.Step.Files = s.files
	for _, o := range manifest.Objects(made.Documents) {
		o.SetOrigin(&kube.Origin{Step: req.Step, Sensitive: req.Item.IsSensitive()})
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
		if inner := withoutBlanks(value); inner != nil {
			yaml.Set(kept, key.Value, inner)
		}
	}
	return kept
}

func (s *set) application(template *yaml.Node, p parameters, namespace string) ([]*manifest.Document, error) {
	root, err := s.renderTree(template, p, nil)
	if err != nil || !yaml.IsMap(root) {
		return nil, cmp.Or(err, errors.New("there is none"))
	}
	text, err := yaml.JSON(root, yaml.Kubectl)
	if err == nil && s.TemplatePatch != "" {
		text, err = s.patch(text, p)
	}
	if err == nil {
		const header = `{"apiVersion":"argoproj.io/v1alpha1","kind":"Application","metadata":{"namespace":%q}}`
		text, err = jsonpatch.MergePatch(text, fmt.Appendf(nil, header, namespace))
	}
	if err != nil {
		return nil, err
	}
	return s.run.Parse("", text)
}

func (s *set) patch(application []byte, p parameters) ([]byte, error) {
	text, err := s.render(s.TemplatePatch, p)
	if err != nil {
		return nil, err
	}
	patch, err := sigsyaml.YAMLToJSON([]byte(text))
	if err != nil || string(patch) == "null" {
		return application, err
	}
	return jsonpatch.MergePatch(application, patch)
}
