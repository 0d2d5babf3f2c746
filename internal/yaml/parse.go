package yaml

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/vpagen/vpagen/internal/finding"
)

const (
	templateMessage = "this is an unrendered template, not YAML"
	templateFix     = "render it first, as in: helm template CHART | vpagen"
)

// Parse reads the one YAML document in text, which starts at the given position.
// The tree has the file's line numbers, and no aliases or merge keys.
// An empty document gives nil. Errors never quote values, which may be secret.
func Parse(text []byte, start finding.Position) (*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, second Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, explainSyntax(err, text, start)
	}
	// The library stops at the end of the first node, and would drop what follows in silence.
	if err := decoder.Decode(&second); err == nil {
		return nil, secondDocument(finding.Position{File: start.File, Line: start.Line + second.Line - 1})
	} else if !errors.Is(err, io.EOF) {
		return nil, explainSyntax(err, text, start)
	}
	root, err := resolve(document.Content[0], start, len(text))
	if err != nil || IsNull(root) {
		return nil, err
	}
	return root, nil
}

func secondDocument(at finding.Position) error {
	return finding.Errorf(at, "a second document starts here").WithFix("keep one document in this file")
}

var libraryError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// explainSyntax rewords a syntax error, and names its likely cause if a line nearby shows one.
// It has to match on text, since the library's syntax errors have no types or fields.
func explainSyntax(err error, text []byte, start finding.Position) error {
	at, cause := start, err.Error()
	if match := libraryError.FindStringSubmatch(cause); match != nil {
		line, _ := strconv.Atoi(match[1])
		at.Line = start.Line + max(line, 1) - 1
		cause = match[2]
	}
	switch {
	case strings.Contains(cause, "exceeded max depth"):
		return tooDeep(at)
	case strings.Contains(cause, "unknown anchor"):
		return finding.Errorf(at, "an alias in this document has no anchor").
			WithFix("define the anchor earlier in the same document, or quote the value that starts with *")
	}
	suspect := start
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " \t")
		indent := line[:len(line)-len(content)]
		switch {
		case startsAction(content) && suspect.Line <= at.Line+1:
			return finding.Errorf(suspect, templateMessage).WithFix(templateFix)
		case bytes.IndexByte(indent, '\t') >= 0 && suspect.Line >= at.Line && mayBeTab(cause):
			return finding.Errorf(suspect, "a tab indents this line").WithFix("indent with spaces, as YAML requires")
		case suspect.Line < at.Line-1 || suspect.Line > at.Line+1:
			// The causes below only count next to the error.
		case bytes.HasPrefix(line, []byte("```")):
			return finding.Errorf(suspect, "this line is a Markdown fence").WithFix("remove it")
		case bytes.HasPrefix(content, []byte("//")), bytes.HasPrefix(content, []byte("/*")):
			return finding.Errorf(suspect, "neither YAML nor JSON has this kind of comment").WithFix("remove it")
		case bytes.ContainsRune(line, '\u00a0'):
			return finding.Errorf(suspect, "this line has a no-break space (U+00A0)").
				WithFix("type a plain space in its place")
		}
		suspect.Line++
	}
	return finding.Errorf(at, "invalid YAML: %s", cause).
		WithFix("check the indentation and quotes here and on the lines nearby")
}

func mayBeTab(cause string) bool {
	return strings.Contains(cause, "tab character") || strings.Contains(cause, "cannot start any token")
}

// startsAction reports whether a template action stands where a key or a value would start.
func startsAction(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{{")) ||
		bytes.HasPrefix(line, []byte("- {{")) ||
		bytes.Contains(line, []byte(": {{"))
}
