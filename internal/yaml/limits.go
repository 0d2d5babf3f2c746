package yaml

import (
	"errors"

	"github.com/vpagen/vpagen/internal/finding"
)

// The limits on input.
const (
	MaxInputBytes  = 256 << 20
	MaxObjectBytes = 16 << 20
	// maxDocuments bounds the documents of a stream and the items of a list, since even an empty one costs memory.
	maxDocuments = 250_000
	// maxValues bounds a document's nodes, each of which takes about 200 bytes. No API server stores half as many.
	maxValues = 3_000_000
)

// SmallDocument is the size in bytes below which a document's tree takes negligible memory.
const SmallDocument = 64 << 10

// A limitError refuses input for what it would cost, and not for being malformed.
type limitError struct{ finding.Finding }

func (e limitError) Unwrap() error { return e.Finding }

func limitErrorf(at finding.Position, fix, format string, args ...any) error {
	return limitError{finding.Errorf(at, format, args...).WithFix(fix)}
}

// CheckInputSize refuses a file that brings a run's input to a size above MaxInputBytes.
func CheckInputSize(name string, size int) error {
	if size <= MaxInputBytes {
		return nil
	}
	return inputTooLarge(name)
}

func inputTooLarge(name string) error {
	return limitErrorf(finding.Position{File: name}, "render it in parts",
		"the input is larger than the limit of %d MiB", MaxInputBytes>>20)
}

func tooManyDocuments(at finding.Position) error {
	return limitErrorf(at, "render them in parts",
		"there are more documents or list items than the limit of %d", maxDocuments)
}

func tooDeep(at finding.Position) error {
	return limitErrorf(at, "flatten the document", "nesting is deeper than the limit of %d", maxDepth)
}

func checkDocumentSize(text []byte, at finding.Position) error {
	const fix = "no API server would store it, so split it or leave it out"
	switch {
	case len(text) > MaxObjectBytes:
		return limitErrorf(at, fix, "this object is larger than the limit of %d MiB", MaxObjectBytes>>20)
		// No byte counts for more than three values, so a shorter text needs no count.
	case len(text) > maxValues/3 && countValues(text) > maxValues:
		return limitErrorf(at, fix, "this object has more values than the limit of %d", maxValues)
	}
	return nil
}

// ParseWithinLimits returns the documents that parse, and fails only if one breaks a limit.
// It is for text that another parser will read, and that parser decides what is malformed.
func ParseWithinLimits(name string, data []byte) (roots []*Node, _ error) {
	f, err := Open(name, data)
	if err != nil {
		return nil, onlyLimit(err)
	}
	for _, chunk := range f.Documents {
		root, err := f.Parse(chunk.Text, chunk.Line)
		if err := onlyLimit(err); err != nil {
			return nil, err
		}
		if root != nil {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

func onlyLimit(err error) error {
	if _, isLimit := errors.AsType[limitError](err); isLimit {
		return err
	}
	return nil
}
