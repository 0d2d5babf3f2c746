package kustomize

import (
	"net/http"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// maxInclusions bounds the kustomizations of one build. Their number doubles with each level that includes the next
// one twice.
const maxInclusions = 10_000

// scanInclusions counts the kustomizations on disk before the build, whose time grows with the square of its objects.
// It also reports whether one of them sets the OpenAPI schema.
func scanInclusions(disk *source.Disk, top string) (customSchema bool, _ error) {
	counts := map[string]int{}
	var count func(folder string) int
	count = func(folder string) int {
		key := source.Canonical(folder)
		file := FileIn(disk, folder)
		if known, counted := counts[key]; counted || file == "" {
			return known
		}
		counts[key] = 0 // kustomize refuses a cycle
		k := peek(disk, file)
		customSchema = customSchema || len(k.OpenAPI) > 0
		total := 1
		for _, path := range includes(k, folder) {
			if disk.IsDir(path) {
				total = min(total+count(path), maxInclusions+1)
			}
		}
		counts[key] = total
		return total
	}
	if count(top) <= maxInclusions {
		return customSchema, nil
	}
	at := finding.Position{File: disk.DisplayPath(FileIn(disk, top))}
	return false, finding.Errorf(at, "it includes more kustomizations than the limit of %d", maxInclusions).
		WithFix("build it in parts")
}

// Limit sets the limits that are global in kustomize, so only a main package should call it: those on downloads,
// and that on what the copy operations of one JSON patch add to an object. Each copy can double it, in allocations
// so large that the limit on memory would act too late.
func Limit() {
	jsonpatch.AccumulatedCopySizeLimit = yaml.MaxObjectBytes
	http.DefaultTransport = gate{http.DefaultTransport}
}

// copiesTooMuch rewords the error that Limit causes, and returns nil for any other.
// It goes by the text, since kustomize flattens its errors.
func copiesTooMuch(at finding.Position, err error) error {
	if !strings.Contains(err.Error(), "the accumulated size increase of copy") {
		return nil
	}
	return finding.Errorf(at, "a JSON patch copies more than the limit of %d MiB", yaml.MaxObjectBytes>>20).
		WithFix("no API server would store the result, so copy less")
}

// checkInline refuses a text within a file, such as a patch, that breaks a limit: kustomize has none.
// The texts within that, as in a transformer's config, are checked too.
func checkInline(file, text string) error {
	// Without an alias, a text costs no more than its size, and the file's is limited.
	if !strings.Contains(text, "*") && len(text) < yaml.SmallDocument {
		return nil
	}
	problems := finding.From(checkEmbedded(file, []byte(text)))
	for i := range problems {
		problems[i].Line = 0
		problems[i].Message = "in an inline patch or transformer, " + problems[i].Message
	}
	return problems.Err()
}

// checkEmbedded refuses a file that breaks a limit, by itself or by the texts that it holds.
func checkEmbedded(file string, data []byte) error {
	roots, err := yaml.ParseWithinLimits(file, data)
	for _, root := range roots {
		for n := range yaml.Walk(root) {
			if n != root && n.Kind == yaml.ScalarNode && err == nil {
				err = checkInline(file, n.Value)
			}
		}
	}
	return err
}
