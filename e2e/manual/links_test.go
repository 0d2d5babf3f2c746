package manual

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark/ast"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors returns the addresses that GitHub gives to a page's headings.
func (p page) anchors() (anchors []string) {
	for _, heading := range nodes[*ast.Heading](p.root) {
		var title strings.Builder
		for _, part := range nodes[*ast.Text](heading) {
			title.Write(part.Value(p.source))
		}
		words := punctuation.ReplaceAllString(strings.ToLower(title.String()), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// A link is an address within the repository.
type link struct{ path, anchor string }

func (p page) links() (links []link) {
	var addresses []string
	for _, node := range nodes[*ast.Link](p.root) {
		addresses = append(addresses, string(node.Destination))
	}
	for _, node := range nodes[*ast.Image](p.root) {
		addresses = append(addresses, string(node.Destination))
	}
	for _, address := range addresses {
		switch file, anchor, _ := strings.Cut(address, "#"); {
		case strings.Contains(address, "://"):
		case file == "":
			links = append(links, link{p.path, anchor})
		default:
			links = append(links, link{path.Join(path.Dir(p.path), file), anchor})
		}
	}
	return links
}

func exists(path string) bool {
	_, err := os.Stat(filepath.Join(testtools.Root(), path))
	return err == nil
}

func brokenLinks(pages []page) (problems []string) {
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for _, to := range p.links() {
			if !exists(to.path) {
				problems = append(problems, fmt.Sprintf("%s: there is no %s", p.path, to.path))
			} else if to.anchor != "" && !slices.Contains(anchors[to.path], to.anchor) {
				problems = append(problems, fmt.Sprintf("%s: %s has no heading #%s", p.path, to.path, to.anchor))
			}
		}
	}
	return problems
}

func TestLinks(t *testing.T) {
	for _, problem := range brokenLinks(readPages(t)) {
		t.Error(problem)
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	p := parsePage("README.md", "# What `x` can do?\n[a](#what-x-can-do) [b](#gone) ![c](gone.png) `[d](code)`")
	want := []string{"README.md: README.md has no heading #gone", "README.md: there is no gone.png"}
	if diff := cmp.Diff(want, brokenLinks([]page{p})); diff != "" {
		t.Error(diff)
	}
}

// TestPagesThatOtherFilesName covers comments, and what the programs print.
func TestPagesThatOtherFilesName(t *testing.T) {
	mention := regexp.MustCompile(`\bdocs/[\w/-]+\.md`)
	for _, file := range projectFiles(t) {
		for _, named := range mention.FindAllString(testtools.ReadFile(t, filepath.Join(testtools.Root(), file)), -1) {
			if !exists(named) {
				t.Errorf("%s names %s, which does not exist", file, named)
			}
		}
	}
}

func TestEveryPageIsLinkedTo(t *testing.T) {
	pages := readPages(t)
	linked := map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, to := range p.links() {
			linked[to.path] = linked[to.path] || to.path != p.path
		}
	}
	for _, p := range pages {
		if !linked[p.path] {
			t.Errorf("no page links to %s", p.path)
		}
	}
}
