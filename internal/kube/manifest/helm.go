package manifest

import (
	"bytes"
	"regexp"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/yaml"
)

// helmMark matches the comment that Helm puts above each object, or what Helm 4 gives a post-renderer instead.
var helmMark = regexp.MustCompile(`(?m)^# Source: .*|postrenderer\.helm\.sh/postrender-filename`)

// asHelmReads encodes a document of Helm's again as its own parser reads it, in which the last of two equal keys wins.
// Its user cannot mend a third party's chart. It returns nil for any other document, or one that breaks a limit.
func asHelmReads(document []byte) []byte {
	mark := helmMark.Find(document)
	if _, err := yaml.ParseWithinLimits("", document); mark == nil || err != nil {
		return nil
	}
	text, err := sigsyaml.YAMLToJSON(document)
	if err == nil {
		text, err = sigsyaml.JSONToYAML(text)
	}
	if err != nil {
		return nil
	}
	if mark[0] != '#' {
		return append([]byte("---\n"), text...)
	}
	return bytes.Join([][]byte{[]byte("---"), bytes.TrimSpace(mark), text}, []byte("\n"))
}
