package profiles

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/suggest"
	"github.com/vpagen/vpagen/internal/yaml"
)

const wholeConfigKey = "config.yaml"

var (
	scalarKeys = []string{"defaultProfile", "nameTemplate", "profileAnnotation", "vpaVersion", "onHPAConflict"}
	listKeys   = []string{"featureGates", "copyLabels"}
)

// parseConfigMap reads the config under config.yaml, if any, and lays the other keys over it.
// The ConfigMap's own name is not the config's: hosts make it up, or add a hash to it.
func parseConfigMap(file string, configMap *yaml.Node) (*Config, error) {
	data, root := yaml.Get(configMap, "data"), emptyConfig()
	if whole := yaml.Get(data, wholeConfigKey); whole != nil {
		// Leading breaks make the lines of a block scalar those of the file.
		embedded, err := yaml.ParseOne(file, []byte(strings.Repeat("\n", whole.Line)+whole.Value))
		if err != nil {
			return nil, err
		}
		if whole.Line == 0 || whole.Style != yaml.LiteralStyle {
			yaml.ForgetLines(embedded)
		}
		root = embedded
		if !yaml.IsMap(root) {
			at := finding.Position{File: file, Line: whole.Line}
			return nil, finding.Errorf(at, "%s holds no config", wholeConfigKey).
				WithFix("put a VPAProfiles there, as a block scalar")
		}
	}
	var problems finding.List
	for key, value := range yaml.Pairs(data) {
		switch {
		case key.Value == wholeConfigKey:
			continue
		case slices.Contains(listKeys, key.Value):
			value = splitList(value)
		case !slices.Contains(scalarKeys, key.Value):
			fix := suggest.Fix(key.Value, slices.Concat(scalarKeys, listKeys, []string{wholeConfigKey}))
			at := finding.Position{File: file, Line: key.Line}
			problems = append(problems, finding.Errorf(at, "unknown ConfigMap key %.100q", key.Value).WithFix(fix))
			continue
		}
		yaml.Delete(root, key.Value)
		root.Content = append(root.Content, key, value)
	}
	config, err := load(file, root)
	problems = append(problems, finding.From(err)...)
	if len(problems) > 0 {
		return nil, problems
	}
	return config, nil
}

func splitList(value *yaml.Node) *yaml.Node {
	if value.Kind != yaml.ScalarNode {
		return value
	}
	list := yaml.Sequence()
	for word := range strings.FieldsSeq(strings.ReplaceAll(yaml.Text(value), ",", " ")) {
		element := yaml.String(word)
		element.Line = value.Line
		list.Content = append(list.Content, element)
	}
	return list
}
