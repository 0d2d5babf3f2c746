package profiles

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/vpagen/vpagen/internal/suggest"
)

// longestText bounds a name template, and every string that it makes. With
// loops and calls of other templates refused, that bounds its work.
const longestText = 2048

var errTooLong = fmt.Errorf("the text grows past %d bytes", longestText)

var nameFields = []string{"WorkloadName", "Namespace", "Kind", "Profile"}

type nameData struct{ WorkloadName, Namespace, Kind, Profile string }

var nameFunctions = template.FuncMap{
	"toLower":  strings.ToLower,
	"trim":     strings.TrimSpace,
	"replace":  replace,
	"truncate": truncate,
	"dnsLabel": dnsLabel,
	"printf":   printf,
	"print":    func(parts ...any) (string, error) { return bounded(fmt.Sprint(parts...)) },
	// These have no use in a name, and would grow a string without bound.
	"println": unavailable, "html": unavailable, "js": unavailable, "urlquery": unavailable,
}

func unavailable(...any) (string, error) {
	return "", errors.New("not available in a name")
}

func bounded(text string) (string, error) {
	if len(text) > longestText {
		return "", errTooLong
	}
	return text, nil
}

func replace(text, old, with string) (string, error) {
	if strings.Count(text, old)*len(with) > longestText {
		return "", errTooLong
	}
	return bounded(strings.ReplaceAll(text, old, with))
}

var wideVerb = regexp.MustCompile(`%[^a-zA-Z%]*([0-9]{4}|\*)`)

func printf(format string, args ...any) (string, error) {
	if wideVerb.MatchString(format) {
		return "", errTooLong
	}
	return bounded(fmt.Sprintf(format, args...))
}

func truncate(text string, length int) string {
	runes := []rune(text)
	return string(runes[:max(0, min(length, len(runes)))])
}

func dnsLabel(text string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(text)), "-.")
}

// VPAName runs the profile's name template. The result may not be a valid name.
func (p *Profile) VPAName(w Workload) (string, error) {
	return execute(p.nameTemplate, nameData{w.Name, w.Namespace, w.Kind, p.Name})
}

func execute(t *template.Template, data nameData) (string, error) {
	if len(data.WorkloadName)+len(data.Namespace)+len(data.Kind) > longestText {
		return "", errTooLong
	}
	var name strings.Builder
	if err := t.Execute(&name, data); err != nil {
		return "", explainTemplate(err)
	}
	return bounded(strings.TrimSpace(name.String()))
}

func (l *loader) parseNameTemplate(path, text string) *template.Template {
	if len(text) > longestText {
		l.fail(path, "longer than the limit of %d bytes; shorten it", longestText)
		return nil
	}
	t, err := template.New("").Funcs(nameFunctions).Parse(text)
	switch {
	case err != nil:
		err = explainTemplate(err)
	case len(t.Templates()) != 1 || t.Tree == nil || repeats(t.Root):
		err = errors.New("range, define, block and template are not available in a name; remove them")
	default:
		_, err = execute(t, nameData{"workload", "namespace", "Deployment", "profile"})
	}
	if err != nil {
		l.fail(path, "%v", err)
	}
	return t
}

func repeats(n parse.Node) bool {
	switch n := n.(type) {
	case *parse.RangeNode, *parse.TemplateNode:
		return true
	case *parse.IfNode:
		return repeats(n.List) || repeats(n.ElseList)
	case *parse.WithNode:
		return repeats(n.List) || repeats(n.ElseList)
	case *parse.ListNode:
		return n != nil && slices.ContainsFunc(n.Nodes, repeats)
	}
	return false
}

var (
	unknownFunction = regexp.MustCompile(`function "(\w+)" not defined`)
	unknownField    = regexp.MustCompile(`can't evaluate field (\w+)`)
	templatePlace   = regexp.MustCompile(`^template: :[0-9:]* (executing "" )?`)
)

func explainTemplate(err error) error {
	if match := unknownFunction.FindStringSubmatch(err.Error()); match != nil {
		known := []string{"toLower", "trim", "replace", "truncate", "dnsLabel"}
		return fmt.Errorf("unknown function %q; %s", match[1], suggest.Fix(match[1], known))
	}
	if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("unknown field %q; %s", match[1], suggest.Fix(match[1], nameFields))
	}
	cause := templatePlace.ReplaceAllString(err.Error(), "")
	return fmt.Errorf("%.300s; write it like %s", cause, defaultNameTemplate)
}
