package helm

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// ParseValues reads a file of values as Helm does. The tree shares no node. Its errors quote no value.
func ParseValues(data []byte) (*yaml.Node, error) {
	if _, err := yaml.ParseWithinLimits("", data); err != nil {
		return nil, errors.New("the values break a limit: " + finding.From(err)[0].Message)
	}
	text, err := sigsyaml.YAMLToJSON(data)
	if err != nil {
		return nil, syntaxErrorOf(err)
	}
	root, err := yaml.ParseJSON(text, finding.Position{})
	switch {
	case yaml.IsNull(root) && err == nil:
		return yaml.Map(), nil
	case !yaml.IsMap(root):
		return nil, errors.New("the values are not a map of keys")
	}
	return root, nil
}

// A syntaxError has no line if the parser gives none.
type syntaxError struct {
	line  int
	cause string
}

func (e syntaxError) Error() string {
	if e.line == 0 {
		return "the values are not valid YAML: " + e.cause
	}
	return fmt.Sprintf("the values are not valid YAML at line %d: %s", e.line, e.cause)
}

// parserMessage matches the cause up to where the parser may quote the text.
var parserMessage = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): (.*)|([a-zA-Z ]*))`)

func syntaxErrorOf(err error) syntaxError {
	match := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	return syntaxError{line, strings.TrimSpace(match[2] + match[3])}
}

// CheckValues returns a finding for a file that Helm cannot read.
func CheckValues(file string, data []byte) error {
	_, err := ParseValues(data)
	if broken, isSyntax := errors.AsType[syntaxError](err); isSyntax {
		return finding.Errorf(finding.Position{File: file, Line: broken.line}, "%v", syntaxError{cause: broken.cause}).
			WithFix("correct them")
	}
	if err != nil {
		return finding.Errorf(finding.Position{File: file}, "%v", err).WithFix("correct them")
	}
	return nil
}

// ValuesOf returns the values that an object holds, as its API server stores them.
func ValuesOf(n *yaml.Node) (*yaml.Node, error) {
	text, err := yaml.JSON(n, yaml.Kubectl)
	if err != nil {
		return nil, err
	}
	return ParseValues(text)
}

// pathPart is one key or one index of a path such as a.b\.c[0].
var pathPart = regexp.MustCompile(`\[(\d{1,4})\]|(?:\\.|[^.\[\\])+`)

// SetPath changes values in place, at a path as --set takes it.
func SetPath(values *yaml.Node, path string, value *yaml.Node) {
	slot := &values
	for _, part := range pathPart.FindAllStringSubmatch(path, -1) {
		if index, err := strconv.Atoi(part[1]); err == nil {
			if *slot == nil || (*slot).Kind != yaml.SequenceNode {
				*slot = yaml.Sequence()
			}
			for len((*slot).Content) <= index {
				(*slot).Content = append((*slot).Content, nil)
			}
			slot = &(*slot).Content[index]
			continue
		}
		if !yaml.IsMap(*slot) {
			*slot = yaml.Map()
		}
		slot = yaml.Slot(*slot, strings.ReplaceAll(part[0], `\`, ""))
	}
	*slot = value
}

var wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)

// Typed reads a text as --set does: as a boolean, a whole number, null, a list in braces, or else a string.
func Typed(text string) *yaml.Node {
	if len(text) > 1 && text[0] == '{' && text[len(text)-1] == '}' {
		list := yaml.Sequence()
		for element := range strings.SplitSeq(text[1:len(text)-1], ",") {
			list.Content = append(list.Content, Typed(element))
		}
		return list
	}
	word := strings.ToLower(text)
	if word == "true" || word == "false" || word == "null" || wholeNumber.MatchString(word) {
		n, _ := yaml.ParseJSON([]byte(word), finding.Position{}) // these are JSON
		return n
	}
	return yaml.String(strings.ReplaceAll(text, `\,`, ","))
}

// SettingLayer returns a layer that is never edited, and sets one value at a path as --set takes it.
func SettingLayer(path, name string) source.Layer {
	values := yaml.Map()
	SetPath(values, path, yaml.String(""))
	data, _ := yaml.JSON(values, yaml.Modern) // it holds no number
	return source.Layer{Data: data, Fixed: name}
}
