package profiles

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	goyaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

const (
	defaultConfigName   = "default"
	defaultProfileName  = "observe"
	defaultNameTemplate = "{{ .WorkloadName }}-{{ toLower .Kind }}"
	autovpaNameTemplate = "{{ .WorkloadName }}-{{ .Profile }}-vpa"
)

// longestConfigName leaves 1 KiB of the API server's limit on annotations for our others.
const longestConfigName = 255 << 10

// Parse loads a VPAProfiles, an autovpa config or a ConfigMap that holds either,
// from YAML or JSON. The error has one line for each problem, starting with file and line.
func Parse(file string, data []byte) (*Config, error) {
	root, err := yaml.ParseOne(file, data)
	if err != nil {
		return nil, err
	}
	return ParseNode(file, root)
}

// ParseNode is Parse for a tree that has no aliases.
func ParseNode(file string, root *goyaml.Node) (*Config, error) {
	switch {
	case yaml.IsNull(root):
		return nil, finding.Errorf(finding.Position{File: file}, "the config is empty").
			WithFix("start it with apiVersion: " + configAPIVersion + " and kind: " + configKind)
	case yaml.Text(root, "kind") == "ConfigMap":
		return parseConfigMap(file, root)
	}
	return load(file, root)
}

// Builtin returns the config that holds when there is none: the built-in profiles and no rules.
func Builtin() *Config { return builtinConfig() }

var builtinConfig = sync.OnceValue(func() *Config {
	config, err := load("", emptyConfig())
	if err != nil {
		panic(fmt.Sprintf("the built-in profiles are invalid: %v", err))
	}
	return config
})

func emptyConfig() *yaml.Node {
	root := yaml.Map()
	yaml.Set(root, "apiVersion", yaml.String(configAPIVersion))
	yaml.Set(root, "kind", yaml.String(configKind))
	return root
}

// A loader turns a decoded file into a Config.
type loader struct {
	*decoder
	source file
	config *Config
}

func load(name string, root *yaml.Node) (*Config, error) {
	autovpa := yaml.Get(root, "apiVersion") == nil && yaml.Get(root, "kind") == nil
	l := loader{decoder: newDecoder(name, autovpa)}
	apiVersion, kind := yaml.Text(root, "apiVersion"), yaml.Text(root, "kind")
	if !autovpa && (apiVersion != configAPIVersion || kind != configKind) {
		at := finding.Position{File: name, Line: root.Line}
		return nil, finding.Errorf(at, "apiVersion %.60q with kind %.60q is not a vpagen config", apiVersion, kind).
			WithFix("use apiVersion: " + configAPIVersion + " and kind: " + configKind)
	}
	l.decode(root, reflect.ValueOf(&l.source).Elem(), "")
	// What follows would only restate the problems of a file that did not decode.
	if len(l.problems) == 0 {
		l.loadSettings()
		l.loadProfiles(yaml.Get(root, "profiles"))
		l.loadKinds()
		l.loadRules()
		l.loadTargets()
		l.loadChecks()
		l.loadRightsize()
		l.loadPrices()
		l.loadFleet()
	}
	if len(l.problems) > 0 {
		return nil, l.problems.Sorted()
	}
	return l.config, nil
}

func (l *loader) loadSettings() {
	l.config = &Config{
		Name:              cmp.Or(l.source.Metadata.Name, defaultConfigName),
		ProfileAnnotation: cmp.Or(l.source.ProfileAnnotation, keys.Profile),
		OnHPAConflict:     cmp.Or(l.source.OnHPAConflict, HPANarrow),
		CopyLabels:        l.source.CopyLabels,
		Kinds:             kube.CustomKinds{},
		Expand:            l.source.Expand,
		defaultProfile:    cmp.Or(l.source.DefaultProfile, defaultProfileName),
	}
	if len(l.config.Name) > longestConfigName {
		l.fail("metadata.name",
			"it is longer than the %d bytes that fit into a VPA's annotations; shorten it", longestConfigName)
	}
	var err error
	if l.config.cluster, err = newCapabilities(l.source.VPAVersion, l.source.FeatureGates); err != nil {
		l.fail("vpaVersion", "%v", err)
	}
	l.checkKey("profileAnnotation", l.config.ProfileAnnotation)
	for i, label := range l.source.CopyLabels {
		path := fmt.Sprintf("copyLabels[%d]", i)
		l.checkKey(path, label)
		for _, reserved := range []string{keys.Prefix, keys.AutovpaPrefix, keys.ApplySetPrefix} {
			if strings.HasPrefix(label, reserved) {
				l.fail(path, "labels under %s decide who may delete a VPA; leave this one out", reserved)
			}
		}
	}
}

func (l *loader) loadChecks() {
	c := l.config
	c.Checks = checks.Settings{
		Levels:              map[string]finding.Severity{},
		ProfileAnnotation:   c.ProfileAnnotation,
		IgnoresHPAConflicts: c.OnHPAConflict == HPAIgnore,
		RefusesHPAConflicts: c.OnHPAConflict == HPAError,
		RuleMayOptIn:        c.ruleMayOptIn,
		Serves:              c.cluster.serves,
		Validate:            c.Validate,
	}
	for name, level := range l.source.Checks {
		c.Checks.Levels[string(name)] = level
	}
}

func (l *loader) checkKey(path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		l.fail(path, "%.100q is not a valid key; write it like team or example.com/team", key)
	}
}

// checkProfileName reports a name that is no profile.
func (l *loader) checkProfileName(path, name string) {
	if _, err := l.config.Profile(name); err != nil && name != keys.ProfileNone {
		l.fail(path, "%s", finding.From(err)[0].Text())
	}
}

func (l *loader) loadKinds() {
	for i, kind := range l.source.Kinds {
		path := fmt.Sprintf("kinds[%d]", i)
		groupKind := schema.GroupKind{Group: kind.Group, Kind: kind.Kind}
		switch _, builtin := kube.BuiltinKind(groupKind); {
		case builtin:
			l.fail(path, "%s is built in; remove this entry", kind.Kind)
		case !kube.IsCustom(groupKind) || len(validation.IsDNS1123Subdomain(kind.Group)) > 0:
			l.fail(path+".group",
				"%.100q is not a custom resource's group; write it like apps.kruise.io, with no version", kind.Group)
		}
		l.config.Kinds[groupKind] = strings.TrimPrefix(cmp.Or(kind.PodTemplate, kube.DefaultPodTemplate), ".")
	}
}

func (l *loader) loadTargets() {
	seen := map[kube.Key]bool{}
	for i, target := range l.source.Targets {
		path := fmt.Sprintf("targets[%d]", i)
		target.Profile = cmp.Or(target.Profile, keys.ProfileDefault)
		l.checkProfileName(path+".profile", target.Profile)
		ref := finding.Ref{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name}
		key := kube.KeyOf(target.Namespace, ref)
		if seen[key] {
			l.fail(path, "%s %s is listed twice; remove one", target.Kind, target.Name)
		}
		seen[key] = true
		groupVersion, err := schema.ParseGroupVersion(target.APIVersion)
		if err != nil || !strings.HasPrefix(groupVersion.Version, "v") {
			l.fail(path+".apiVersion", "%.100q is not an apiVersion; write it like apps/v1", target.APIVersion)
		}
		known := l.workloadKinds()
		if !slices.Contains(known, target.Kind) && !strings.Contains(target.APIVersion, ".") {
			l.fail(path+".kind", "%s", unknownKind(target.Kind, known))
		}
		if target.VPAName != "" && len(validation.IsDNS1123Subdomain(target.VPAName)) > 0 {
			l.fail(path+".vpaName",
				"%.100q is not a valid name; use lower-case letters, digits, dashes and dots", target.VPAName)
		}
		target.File, target.Line = l.file, l.position(path).Line
		l.config.Targets = append(l.config.Targets, target)
	}
}
