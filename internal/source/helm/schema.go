package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

const schemaFile = "values.schema.json"

// withoutOpenSchemas returns a chart without each schema that may name a file or a URL. helm would read those, and
// has no switch against that. The archives of dependencies are packed again, so it gets nothing that was not looked at.
// Names are matched loosely, as helm tidies those in an archive.
func withoutOpenSchemas(files source.Files, depth int) (source.Files, error) {
	kept := source.Files{}
	for name, data := range files {
		switch {
		case mayBeDependency(name):
			if depth >= maxDependencyDepth {
				return nil, fmt.Errorf("its dependencies nest deeper than the limit of %d", maxDependencyDepth)
			}
			inner, err := source.ReadArchive(name, data)
			if err == nil {
				inner, err = withoutOpenSchemas(inner, depth+1)
			}
			if err != nil {
				return nil, err
			}
			kept[name] = pack(inner)
		case !strings.Contains(name, schemaFile) || isSelfContained(data):
			kept[name] = data
		}
	}
	return kept, nil
}

func mayBeDependency(name string) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return path.Ext(name) == ".tgz" && strings.Contains("/"+name, "/charts/")
}

func pack(files source.Files) []byte {
	var archive bytes.Buffer
	// Writes to memory do not fail, and the names are from an archive.
	zipper, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	writer := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = writer.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(files[name]))})
		_, _ = writer.Write(files[name])
	}
	_ = errors.Join(writer.Close(), zipper.Close())
	return archive.Bytes()
}

// builtinDraft matches the metaschemas that helm has within it.
var builtinDraft = regexp.MustCompile(
	`^https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?$`)

// isSelfContained is true only for a schema whose keywords are all known to stay within it.
// An id names no file by itself, but one below the top, or with a fragment, can lead a reference out.
func isSelfContained(schema []byte) bool {
	root, err := yaml.ParseJSON(bytes.TrimPrefix(schema, []byte("\uFEFF")), finding.Position{})
	var refers, rebases bool
	for n := range yaml.Walk(root) {
		for key, value := range yaml.Pairs(n) {
			isLocal := strings.HasPrefix(value.Value, "#")
			switch keyword := key.Value; {
			case value.Kind != yaml.ScalarNode, keyword == "$comment", keyword == "$anchor":
			case keyword == "$id", keyword == "id":
				rebases = rebases || !isLocal &&
					(n != root || strings.Contains(strings.TrimSuffix(value.Value, "#"), "#"))
			case !strings.HasPrefix(keyword, "$"), keyword == "$schema" && builtinDraft.MatchString(value.Value):
			case isLocal && keyword != "$schema":
				refers = true
			default:
				return false
			}
		}
	}
	return err == nil && (!refers || !rebases)
}
