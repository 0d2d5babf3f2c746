package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/suggest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Fault is something in a hand-written spec that a cluster refuses, or that cannot be meant.
type Fault struct {
	// Path is below spec. Message gives the cause and the fix.
	Path, Message string
	// Harmless is true if the spec that Read returns has what was meant all the same.
	Harmless bool
}

func (f Fault) String() string { return strings.TrimSuffix("spec."+f.Path, ".") + ": " + f.Message }

// Read decodes a hand-written spec as strictly as a cluster does. It returns no spec if a value is of no use.
// The rules that a profile can break too are left to the config's Validate.
func Read(n *yaml.Node) (*vpav1.VerticalPodAutoscalerSpec, []Fault) {
	r := &reader{}
	r.spec(n)
	if r.unusable {
		return nil, r.faults
	}
	spec := &vpav1.VerticalPodAutoscalerSpec{}
	text, err := yaml.JSON(n, yaml.Modern)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(text, spec)
	}
	for _, field := range unknown {
		r.faults = append(r.faults, Fault{Message: field.Error() + "; correct its spelling or its indentation"})
	}
	if err != nil {
		return nil, append(r.faults, typeFault(err))
	}
	return spec, r.faults
}

func typeFault(err error) Fault {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Fault{Path: wrong.Field, Message: "it cannot be this " + wrong.Value + "; see kubectl explain vpa.spec"}
	}
	return Fault{Message: err.Error()}
}

type reader struct {
	faults   []Fault
	unusable bool
}

func (r *reader) refuse(path, format string, args ...any) {
	r.faults, r.unusable = append(r.faults, Fault{Path: path, Message: fmt.Sprintf(format, args...)}), true
}

func (r *reader) misspelt(path, format string, args ...any) {
	r.faults = append(r.faults, Fault{Path: path, Message: fmt.Sprintf(format, args...), Harmless: true})
}

func (r *reader) spec(n *yaml.Node) {
	if yaml.Text(n, "targetRef", "kind") == "" || yaml.Text(n, "targetRef", "name") == "" {
		r.refuse("targetRef", "it needs a kind and a name; add them")
	}
	update := yaml.Get(n, "updatePolicy")
	if yaml.IsMap(update) && yaml.IsNull(yaml.Get(update, "updateMode")) {
		r.misspelt("updatePolicy", "updateMode is missing, which VPA's webhook refuses; add it")
	}
	r.choice(yaml.Get(update, "updateMode"), "updatePolicy.updateMode", append([]string{modeAuto}, Modes...)...)
	for i, requirement := range yaml.Elements(update, "evictionRequirements") {
		path := fmt.Sprintf("updatePolicy.evictionRequirements[%d].changeRequirement", i)
		r.choice(yaml.Get(requirement, "changeRequirement"), path, "TargetHigherThanRequests", "TargetLowerThanRequests")
	}
	for _, list := range [][]*yaml.Node{yaml.Elements(n, "recommenders"), yaml.Elements(update, "evictionRequirements")} {
		if slices.ContainsFunc(list, yaml.IsNull) {
			r.refuse("", "a list has an empty entry; fill it or remove it")
		}
	}
	r.boost(n, "")
	seen := map[string]bool{}
	for i, entry := range yaml.Elements(n, "resourcePolicy", "containerPolicies") {
		name := yaml.Text(entry, "containerName")
		path := Path(cmp.Or(name, strconv.Itoa(i)))
		if name == "" {
			r.refuse(path, `containerName is missing; name a container, or "*" for all`)
		} else if seen[name] {
			r.faults = append(r.faults, Fault{Path: path, Message: "VPA ignores a second policy for this container; merge the two"})
		}
		seen[name] = true
		r.container(entry, path+".")
	}
}

func (r *reader) container(n *yaml.Node, path string) {
	r.choice(yaml.Get(n, "mode"), path+"mode", "Auto", "Off")
	r.choice(yaml.Get(n, "controlledValues"), path+"controlledValues", "RequestsOnly", "RequestsAndLimits")
	for _, name := range yaml.Elements(n, "controlledResources") {
		r.choice(name, path+"controlledResources", "cpu", "memory")
	}
	for _, side := range []string{"minAllowed", "maxAllowed"} {
		for key, value := range yaml.Pairs(yaml.Get(n, side)) {
			r.bound(corev1.ResourceName(key.Value), value, path+side+"."+key.Value)
		}
	}
	for _, field := range []string{"oomBumpUpRatio", "oomMinBumpUp"} {
		r.quantity(yaml.Get(n, field), path+field)
	}
	r.boost(n, path)
}

func (r *reader) boost(holder *yaml.Node, path string) {
	cpu := yaml.Get(holder, "startupBoost", "cpu")
	r.choice(yaml.Get(cpu, "type"), path+"startupBoost.cpu.type", "Factor", "Quantity")
	r.quantity(yaml.Get(cpu, "quantity"), path+"startupBoost.cpu.quantity")
}

func (r *reader) choice(n *yaml.Node, path string, values ...string) {
	switch {
	case yaml.IsNull(n):
	case !slices.Contains(values, n.Value):
		r.refuse(path, "unknown value %.100q; %s", n.Value, suggest.Fix(n.Value, values))
	case n.Value == "Off" && n.Style == 0:
		r.misspelt(path, `kubectl reads Off without quotes as false; write "Off"`)
	}
}

// quantity reports whether a node is a valid one.
func (r *reader) quantity(n *yaml.Node, path string) bool {
	if yaml.IsNull(n) {
		return false
	}
	if _, err := quantity.Parse(n.Value); err != nil {
		r.refuse(path, "%v", err)
		return false
	}
	if number, err := strconv.ParseFloat(n.Value, 64); err == nil && n.Tag == "!!float" && number != float64(int64(number)) {
		r.misspelt(path, "the API server refuses a fraction as a number; write %q", n.Value)
	}
	return true
}

func (r *reader) bound(name corev1.ResourceName, n *yaml.Node, path string) {
	switch {
	case strings.HasSuffix(n.Value, "%"):
		r.refuse(path, "VPA knows no percentages; write an amount, or use a profile")
	case !r.quantity(n, path):
	case !slices.Contains(kube.Resources, name):
		r.faults = append(r.faults, Fault{Path: path, Message: "VPA bounds only cpu and memory; correct the name, or remove it"})
	default:
		if _, err := quantity.ParseBound(name, n.Value); err != nil {
			r.faults = append(r.faults, Fault{Path: path, Message: err.Error()})
		}
	}
}
