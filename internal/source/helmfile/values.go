package helmfile

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// hidden matches a text that SOPS has encrypted, or that helmfile would fetch on deploying it.
var hidden = regexp.MustCompile(regexp.QuoteMeta(source.SOPSPrefix) + `|\bref\+\w+://`)

var secondDocument = regexp.MustCompile(`(?m)^[^#\s-].*\n(?s:.*)^---\s*\n(?s:.*)^\w`)

// addValues gives helm a plain file as it is. helmfile does that too on deploying it, but what it embeds is only
// the first document, and has words such as no for strings.
func (r *release) addValues() error {
	for i, embedded := range valuesOf(yaml.Get(r.Item.Tree(), "spec")) {
		layer := source.Layer{Rank: i, Fixed: "the values in " + r.Item.Position.File}
		var text []byte
		var err error
		if i < len(r.resolved.Files) && r.resolved.Files[i] != "" {
			layer.File, layer.Fixed = r.run.DisplayPath(r.resolved.Files[i]), ""
			r.Step.Files = append(r.Step.Files, layer.File)
			if text, err = r.run.ReadFile(r.resolved.Files[i]); err != nil {
				return err
			}
		}
		if filepath.Ext(layer.File) == ".gotmpl" {
			layer.Fixed = "the template " + layer.File
		}
		switch {
		case layer.Fixed == "" && !hidden.Match(text):
			layer.Data = text
		case secondDocument.Match(text):
			return source.Unseen("give each document a file of its own",
				"helmfile shows only the first document of %s", layer.File)
		default:
			if layer.Data, err = asHelmReads(embedded, text); err != nil {
				return err
			}
		}
		r.Layers = append(r.Layers, layer)
		r.Values = append(r.Values, helm.Values{Data: layer.Data})
	}
	return nil
}

var (
	oldTrue  = regexp.MustCompile(`^(y|Y|yes|Yes|YES|on|On|ON)$`)
	oldFalse = regexp.MustCompile(`^(n|N|no|No|NO|off|Off|OFF)$`)
)

// asHelmReads returns embedded values with an Unknown for each that is hidden, and with a boolean for each word that
// their file leaves unquoted.
func asHelmReads(embedded *yaml.Node, file []byte) ([]byte, error) {
	values, err := helm.ValuesOf(embedded)
	if err != nil {
		return nil, err
	}
	if yaml.Get(values, "sops", "mac") != nil {
		yaml.Delete(values, "sops")
	}
	for n := range yaml.Walk(values) {
		if hidden.MatchString(n.Value) {
			n.Value = source.Unknown
		}
		for key, value := range yaml.Pairs(n) {
			isTrue := oldTrue.MatchString(value.Value)
			if (isTrue || oldFalse.MatchString(value.Value)) && isUnquoted(file, key.Value, value.Value) {
				*value = *helm.Typed(strconv.FormatBool(isTrue))
			}
		}
	}
	return yaml.JSON(values, yaml.Modern)
}

// isUnquoted reports whether a file gives a key the bare word, or an action that adds no quotes.
func isUnquoted(file []byte, key, word string) bool {
	line := regexp.MustCompile(`\b` + regexp.QuoteMeta(key) + `: +(` + word + `\b|\{\{.*)`).FindSubmatch(file)
	return line != nil && !strings.Contains(string(line[1]), "quote") && !strings.Contains(string(line[1]), "| to")
}
