package source

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// variable also matches "$$", the escape for a dollar.
var variable = regexp.MustCompile(`\$\$|\$\{(\w+)(?::?[-=][^}]*)?\}`)

// Substitute fills the cluster's own variables into the objects of its paths, as the Kustomization does that
// deploys them, which may not be in Git.
func (v *view) Substitute(text []byte) (filled []byte) {
	if len(v.Cluster.Variables) == 0 {
		return text
	}
	for _, chunk := range yaml.Split(text) {
		disabled := bytes.Contains(chunk.Text, []byte("fluxcd.io/substitute: disabled"))
		filled = append(filled, variable.ReplaceAllFunc(chunk.Text, func(whole []byte) []byte {
			if value, found := v.Cluster.Variables[string(variable.FindSubmatch(whole)[1])]; found && !disabled {
				return []byte(strings.ReplaceAll(value, "\n", ""))
			}
			return whole
		})...)
	}
	return filled
}
