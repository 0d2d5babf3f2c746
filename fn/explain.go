package fn

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
)

const modePath = "updatePolicy.updateMode"

// A note says why a setting is not as the profile has it.
type note struct {
	text string
	// annotation is the key that made the change, if one did.
	annotation string
}

func byAnnotation(key string) note { return note{text: "annotation " + key, annotation: key} }

func (d *draft) note(path string, origin note) {
	if d.notes == nil {
		d.notes = map[string]note{}
	}
	d.notes[path] = origin
}

// origin says where the setting at a path came from.
func (d *draft) origin(path string) note {
	if origin := cmp.Or(d.notes[path], note{text: d.profile.Origin(path)}); origin.text != "" {
		return origin
	}
	for _, e := range d.entries {
		if rest, inside := strings.CutPrefix(path, policy.Path(e.ContainerName)); inside && e.derived && e.ContainerName != policy.Everyone {
			return d.origin(policy.Path(policy.Everyone) + rest)
		}
	}
	return note{text: "profile " + d.profile.Name}
}

func (d *draft) explain(vpa *vpav1.VerticalPodAutoscaler, changes overrides) []Setting {
	name := Setting{"name", vpa.Name, "the config's nameTemplate"}
	if target := d.workload.target; target != nil && changes.name != "" && changes.name == target.VPAName {
		name.Origin = "the vpaName of its entry in targets"
	} else if changes.name != "" {
		name.Origin = byAnnotation(keys.Name).text
	} else if origin := d.profile.Origin("nameTemplate"); origin != "" {
		name.Origin = "the nameTemplate of " + origin
	}
	spec, _ := yaml.From(vpa.Spec) // cannot fail on a VPA
	yaml.Delete(spec, "targetRef")
	return d.appendSettings([]Setting{name}, spec, "")
}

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
			settings = d.appendSettings(settings, element, path+"["+cmp.Or(yaml.Text(element, "containerName"), strconv.Itoa(i))+"]")
		}
	}
	if value := cmp.Or(n.Value, strings.Join(words, ", ")); value != "" {
		settings = append(settings, Setting{path, value, d.origin(path).text})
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
