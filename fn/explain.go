package fn

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
)

const modePath = "updatePolicy.updateMode"

// An origin says where a setting came from.
type origin struct {
	text string
	// annotation is the key that made the change, if one did.
	annotation       string
	narrowed, fitted bool
}

func byAnnotation(key string) origin {
	return origin{text: "annotation " + key, annotation: key}
}

func (d *draft) setOrigin(path string, from origin) {
	if d.origins == nil {
		d.origins = map[string]origin{}
	}
	d.origins[path] = from
}

// originOf says where the setting at a path came from.
func (d *draft) originOf(path string) origin {
	if from := cmp.Or(d.origins[path], origin{text: d.profile.Origin(path)}); from.text != "" {
		return from
	}
	// An entry that was copied from "*" has the origins of "*".
	for _, e := range d.entries {
		if !e.derived || e.ContainerName == policy.AllContainers {
			continue
		}
		if rest, inside := strings.CutPrefix(path, policy.Path(e.ContainerName)); inside {
			return d.originOf(policy.Path(policy.AllContainers) + rest)
		}
	}
	return origin{text: "profile " + d.profile.Name}
}

// positionOf returns where to report a problem with a setting: at the annotation that set it
// or the maxAllowed that it exceeds, or else at the workload.
func (d *draft) positionOf(path string) finding.Position {
	for _, candidate := range []string{path, strings.Replace(path, ".minAllowed.", ".maxAllowed.", 1)} {
		if key := d.originOf(candidate).annotation; key != "" {
			return d.workload.annotationSource(key).AnnotationPosition(key)
		}
	}
	return d.workload.Position
}

// annotationSource returns the object that the workload takes an annotation from, or else the workload's own.
func (w *workload) annotationSource(key string) *kube.Object {
	candidates := []*kube.Object{w.Object}
	if w.TemplateSource != nil {
		candidates = append(candidates, w.TemplateSource.Object)
	}
	for _, o := range append(candidates, w.Deployers()...) {
		if o.Annotations[key] != "" {
			return o
		}
	}
	return w.Object
}

// explain lists the VPA's name and each value of its spec, with their origins.
func (d *draft) explain(vpa *vpav1.VerticalPodAutoscaler, changes overrides) []Setting {
	name := Setting{Path: "name", Value: vpa.Name, Origin: "the config's nameTemplate"}
	if target := d.workload.target; target != nil && changes.name != "" && changes.name == target.VPAName {
		name.Origin = "the vpaName of its entry in targets"
	} else if changes.name != "" {
		name.Origin = byAnnotation(keys.Name).text
	} else if from := d.profile.Origin("nameTemplate"); from != "" {
		name.Origin = "the nameTemplate of " + from
	}
	spec, _ := yaml.From(vpa.Spec) // cannot fail on a VPA
	yaml.Delete(spec, "targetRef")
	return d.appendSettings([]Setting{name}, spec, "")
}

// appendSettings adds one setting for each scalar, or list of scalars, below a node.
func (d *draft) appendSettings(settings []Setting, n *yaml.Node, path string) []Setting {
	for key, value := range yaml.Pairs(n) {
		if key.Value != "containerName" {
			settings = d.appendSettings(settings, value, strings.TrimPrefix(path+"."+key.Value, "."))
		}
	}
	var words []string
	for i, element := range yaml.Elements(n) {
		if element.Kind == yaml.ScalarNode {
			words = append(words, element.Value)
		} else {
			index := cmp.Or(yaml.Text(element, "containerName"), strconv.Itoa(i))
			settings = d.appendSettings(settings, element, path+"["+index+"]")
		}
	}
	if value := cmp.Or(n.Value, strings.Join(words, ", ")); value != "" {
		from := d.originOf(path)
		settings = append(settings, Setting{path, value, from.text, from.annotation, from.narrowed, from.fitted})
	}
	return settings
}

func chainOf(o *kube.Object) (chain []Step) {
	for step := range o.Chain() {
		link := Step{Kind: step.Kind, Position: step.Position}
		if step.Deployer != nil {
			link.Namespace, link.Name = step.Deployer.Namespace, step.Deployer.Name
		}
		chain = append(chain, link)
	}
	slices.Reverse(chain)
	return chain
}
