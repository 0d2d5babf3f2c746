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
	// Harmless is true if the spec that Read returns still says what was meant.
	Harmless bool
}

func (f Fault) String() string { return strings.TrimSuffix("spec."+f.Path, ".") + ": " + f.Message }

// Read decodes a hand-written spec as strictly as a cluster does. It returns no spec if a value is unusable.
// The rules that a profile can break too are left to the config's Validate.
func Read(n *yaml.Node) (*vpav1.VerticalPodAutoscalerSpec, []Fault) {
	v := &validator{}
	v.spec(n)
	if v.unusable {
		return nil, v.faults
	}
	spec := &vpav1.VerticalPodAutoscalerSpec{}
	text, err := yaml.JSON(n, yaml.Modern)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(text, spec)
	}
	for _, field := range unknown {
		v.fault("", field.Error()+"; correct its spelling or its indentation")
	}
	if err != nil {
		return nil, append(v.faults, typeFault(err))
	}
	return spec, v.faults
}

func typeFault(err error) Fault {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Fault{Path: wrong.Field, Message: "it cannot be this " + wrong.Value + "; see kubectl explain vpa.spec"}
	}
	return Fault{Message: err.Error()}
}

// A validator collects the faults of a spec's tree, before that is decoded.
type validator struct {
	faults   []Fault
	unusable bool
}

// fault records a fault that still lets the spec be decoded.
func (v *validator) fault(path, message string) {
	v.faults = append(v.faults, Fault{Path: path, Message: message})
}

// fatal records a fault that makes the spec unusable.
func (v *validator) fatal(path, format string, args ...any) {
	v.fault(path, fmt.Sprintf(format, args...))
	v.unusable = true
}

// harmless records a fault that a cluster refuses, but whose meaning is clear.
func (v *validator) harmless(path, format string, args ...any) {
	v.faults = append(v.faults, Fault{Path: path, Message: fmt.Sprintf(format, args...), Harmless: true})
}

func (v *validator) spec(n *yaml.Node) {
	if yaml.Text(n, "targetRef", "kind") == "" || yaml.Text(n, "targetRef", "name") == "" {
		v.fatal("targetRef", "it needs a kind and a name; add them")
	}
	update := yaml.Get(n, "updatePolicy")
	if yaml.IsMap(update) && yaml.IsNull(yaml.Get(update, "updateMode")) {
		v.harmless("updatePolicy", "updateMode is missing, which VPA's webhook refuses; add it")
	}
	v.enum(yaml.Get(update, "updateMode"), "updatePolicy.updateMode", append([]string{modeAuto}, Modes...)...)
	requirements := yaml.Elements(update, "evictionRequirements")
	for i, requirement := range requirements {
		path := fmt.Sprintf("updatePolicy.evictionRequirements[%d].changeRequirement", i)
		change := yaml.Get(requirement, "changeRequirement")
		v.enum(change, path, "TargetHigherThanRequests", "TargetLowerThanRequests")
	}
	for _, list := range [][]*yaml.Node{yaml.Elements(n, "recommenders"), requirements} {
		if slices.ContainsFunc(list, yaml.IsNull) {
			v.fatal("", "a list has an empty entry; fill it or remove it")
		}
	}
	v.boost(n, "")
	seen := map[string]bool{}
	for i, entry := range yaml.Elements(n, "resourcePolicy", "containerPolicies") {
		name := yaml.Text(entry, "containerName")
		path := Path(cmp.Or(name, strconv.Itoa(i)))
		if name == "" {
			v.fatal(path, `containerName is missing; name a container, or "*" for all`)
		} else if seen[name] {
			v.fault(path, "VPA ignores a second policy for this container; merge the two")
		}
		seen[name] = true
		v.container(entry, path+".")
	}
}

func (v *validator) container(n *yaml.Node, path string) {
	v.enum(yaml.Get(n, "mode"), path+"mode", "Auto", "Off")
	v.enum(yaml.Get(n, "controlledValues"), path+"controlledValues", "RequestsOnly", "RequestsAndLimits")
	for _, name := range yaml.Elements(n, "controlledResources") {
		v.enum(name, path+"controlledResources", "cpu", "memory")
	}
	for _, side := range []string{"minAllowed", "maxAllowed"} {
		for key, value := range yaml.Pairs(yaml.Get(n, side)) {
			v.bound(corev1.ResourceName(key.Value), value, path+side+"."+key.Value)
		}
	}
	for _, field := range []string{"oomBumpUpRatio", "oomMinBumpUp"} {
		v.quantity(yaml.Get(n, field), path+field)
	}
	v.boost(n, path)
}

func (v *validator) boost(holder *yaml.Node, path string) {
	cpu := yaml.Get(holder, "startupBoost", "cpu")
	v.enum(yaml.Get(cpu, "type"), path+"startupBoost.cpu.type", "Factor", "Quantity")
	v.quantity(yaml.Get(cpu, "quantity"), path+"startupBoost.cpu.quantity")
}

func (v *validator) enum(n *yaml.Node, path string, values ...string) {
	switch {
	case yaml.IsNull(n):
	case !slices.Contains(values, n.Value):
		v.fatal(path, "unknown value %.100q; %s", n.Value, suggest.Fix(n.Value, values))
	case n.Value == "Off" && n.Style == 0:
		v.harmless(path, `kubectl reads Off without quotes as false; write "Off"`)
	}
}

// quantity reports whether a node is a valid one.
func (v *validator) quantity(n *yaml.Node, path string) bool {
	if yaml.IsNull(n) {
		return false
	}
	if _, err := quantity.Parse(n.Value); err != nil {
		v.fatal(path, "%v", err)
		return false
	}
	number, err := strconv.ParseFloat(n.Value, 64)
	if err == nil && n.Tag == "!!float" && number != float64(int64(number)) {
		v.harmless(path, "the API server refuses a fraction as a number; write %q", n.Value)
	}
	return true
}

func (v *validator) bound(name corev1.ResourceName, n *yaml.Node, path string) {
	switch {
	case strings.HasSuffix(n.Value, "%"):
		v.fatal(path, "VPA knows no percentages; write an amount, or use a profile")
	case !v.quantity(n, path):
	case !slices.Contains(kube.Resources, name):
		v.fault(path, "VPA bounds only cpu and memory; correct the name, or remove it")
	default:
		if _, err := quantity.ParseBound(name, n.Value); err != nil {
			v.fault(path, err.Error())
		}
	}
}
