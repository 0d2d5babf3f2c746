// Package manual runs the commands that the manual shows, and follows its links.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A page is a Markdown file. Its path is from the repository's top folder.
type page struct {
	path   string
	source []byte
	root   ast.Node
}

func parsePage(path, source string) page {
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return page{path: path, source: []byte(source), root: parser.Parse(text.NewReader([]byte(source)))}
}

// projectFiles lists the repository's files, without Git's own and those that are built or downloaded.
func projectFiles(t *testing.T) (paths []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(testtools.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (path == ".git" || path == ".cache" || path == "bin" || path == "dist"):
			return fs.SkipDir
		case entry.Type().IsRegular():
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func readPages(t *testing.T) (pages []page) {
	t.Helper()
	for _, path := range projectFiles(t) {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, parsePage(path, testtools.ReadFile(t, filepath.Join(testtools.Root(), path))))
		}
	}
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	return pages
}

// nodes returns the nodes of one type at or below a node, in order.
func nodes[T ast.Node](node ast.Node) (found []T) {
	if match, ok := node.(T); ok {
		found = append(found, match)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		found = append(found, nodes[T](child)...)
	}
	return found
}
