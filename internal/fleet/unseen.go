package fleet

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/helmfile"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// What cannot be built cannot say which files it reads. So it is taken to read all that its text may name, and all
// that those name in turn. That needs no knowledge of its fields, and errs toward holding a file.

var (
	placeholder = regexp.MustCompile(`\{\{.*?\}\}|<<.*?>>|\$\{[^}]*\}|` + source.Unknown)
	// keyedPath matches the value of a key for paths, an element of a list, and a flow list of words.
	keyedPath = regexp.MustCompile(`(?im)(?:path|chart)"?: *([^\s,}]+)|^\s*- +([^\s:]+)\s*$|\[([^\[\]{}:]*)\]`)
	word      = regexp.MustCompile(`[\w./*@+~$-]+`)
	// evidentPath is a path wherever it stands.
	evidentPath = regexp.MustCompile(`[a-zA-Z].*/|/.*[a-zA-Z]|\w\.(ya?ml|json|gotmpl)$`)
	comment     = regexp.MustCompile(`(?m)(^|\s)#.*`)
	sourceRef   = regexp.MustCompile(`^[$@][\w-]+/`)
)

// Unseen names what cannot be built and might read a file, or returns "".
func (c *Checkout) Unseen(file string) string {
	for path := source.Canonical(file); path != filepath.Dir(path) && len(c.unseen) > 0; path = filepath.Dir(path) {
		if name := c.unseen[path]; name != "" {
			return name
		}
	}
	return ""
}

func (c *Checkout) findUnseen() {
	c.unseen = map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(c.scan.files)) {
		wasRun := func(e *entry) bool { return e.err == nil && e.files[file] }
		if found := c.scan.files[file]; found&holdsUnknown != 0 &&
			(found&holdsHelmfile == 0 || !slices.ContainsFunc(c.entries, wasRun)) {
			c.hold(relative(file), file)
		}
	}
	for _, file := range c.openHelmfiles {
		c.hold("another environment of "+relative(file), file)
		c.holdNamedIn("another environment of "+relative(file), file)
	}
	for _, e := range c.entries {
		if e.err != nil {
			for _, path := range slices.Concat(e.cluster.Paths, e.cluster.Values) {
				c.hold(e.cluster.Name, source.Canonical(path))
				if e.isChart {
					c.holdChart(e.cluster.Name, source.Canonical(path))
				}
			}
		}
		isIncomplete := map[*kube.Object]bool{}
		for _, outcome := range e.input.Outcomes {
			isIncomplete[outcome.Deployer] = isIncomplete[outcome.Deployer] || outcome.Incomplete
		}
		items := e.input.Items()
		for _, item := range items {
			if isIncomplete[item.Object] {
				c.holdDeployer(item, items)
			}
		}
	}
}

var wholeTree = regexp.MustCompile(`(?m)path"?: *["']?\.?/?["']?\s*($|[,}])`)

// holdDeployer holds what a deployer may read. items are those of its build.
func (c *Checkout) holdDeployer(deployer *manifest.Item, items []*manifest.Item) {
	reader := fmt.Sprintf("%s (%s)", deployer.Ref, deployer.Position)
	text := withArtifacts(deployer, items)
	if isRelease(deployer.Object) {
		for _, path := range helmfile.PathsOf(deployer) {
			c.hold(reader, source.Canonical(path))
		}
		return
	}
	if deployer.Kind == "HelmRelease" {
		// Its values name no files, and only a chart from Git can be here.
		chart := yaml.Get(deployer.Tree(), "spec", "chart")
		text = nil
		if yaml.Text(chart, "spec", "sourceRef", "kind") == "GitRepository" {
			text, _ = yaml.Encode(chart)
		}
		if chartRef := yaml.Text(deployer.Tree(), "spec", "chartRef", "kind"); chartRef == "ExternalArtifact" ||
			chartRef == "HelmChart" {
			text = withArtifacts(deployer, items)
		}
	}
	c.holdNamed(reader, text, c.Top)
	if wholeTree.Match(text) && c.mayBeOwn(text, items) {
		c.unseen[c.Top] = cmp.Or(c.unseen[c.Top], reader)
	}
}

var repositoryURL = regexp.MustCompile(
	`(?i)(?:repo)?URL"?: *["']?[\w+@.-]+:[^\s"',}{$]*/([\w.-]+?)(?:\.git)?/?["']?\s*(?m:$|[,}])`)

// mayBeOwn reports whether a deployer may read this repository: it, and the sources that it names, give no URL, or one
// that ends as one of the checkout's does. If the checkout has none, any of Git may be its own.
func (c *Checkout) mayBeOwn(text []byte, items []*manifest.Item) bool {
	urls := repositoryURL.FindAllSubmatch(text, -1)
	for _, item := range items {
		if strings.HasSuffix(item.Kind, "Repository") && bytes.Contains(text, []byte(item.Name)) {
			urls = append(urls, repositoryURL.FindAllSubmatch(item.Text(), -1)...)
		}
	}
	own := slices.Concat(source.RemotesOf(c.Top), slices.Collect(maps.Keys(c.fleet.Options.Mirrors)))
	if c.fleet.Config != nil {
		own = slices.AppendSeq(own, maps.Keys(c.fleet.Config.Mirrors))
	}
	return len(urls) == 0 || slices.ContainsFunc(urls, func(url [][]byte) bool {
		return len(own) == 0 && !bytes.Contains(url[0], []byte("oci://")) ||
			slices.ContainsFunc(own, func(name string) bool { return strings.Contains(name, string(url[1])) })
	})
}

// holdChart holds what a chart of deployers, or a file of its values, may name.
func (c *Checkout) holdChart(reader, path string) {
	for _, file := range append([]string{path}, c.scan.charts[path]...) {
		c.holdNamedIn(reader, file)
	}
}

func (c *Checkout) holdNamedIn(reader, file string) {
	data, _ := c.scan.disk.ReadFile(file) // what cannot be read names nothing
	text, _ := yaml.ToUTF8(file, data)
	c.holdNamed(reader, text, filepath.Dir(file))
}

// withArtifacts returns a deployer's text, and that of each generator which may copy files for it.
func withArtifacts(deployer *manifest.Item, items []*manifest.Item) []byte {
	text := slices.Clone(deployer.Text())
	if bytes.Contains(text, []byte("ExternalArtifact")) {
		for _, item := range items {
			if item.Kind == "ArtifactGenerator" {
				text = append(append(text, '\n'), item.Text()...)
			}
		}
	}
	return text
}

// hold notes that a file or a folder may be read, along with all that it names.
func (c *Checkout) hold(reader, path string) {
	if c.unseen[path] != "" {
		return
	}
	c.unseen[path] = reader
	// The scan's order is that of a walk, so what is in a folder follows it.
	all := c.scan.all[slices.Index(c.scan.all, path)+1:]
	end := slices.IndexFunc(all, func(file string) bool { return !isBelow(path, file) })
	if end < 0 {
		end = len(all)
	}
	for _, file := range append([]string{path}, all[:end]...) {
		namesOthers := kustomize.IsFileName(file) || filepath.Base(file) == helm.ChartFile ||
			filepath.Ext(file) == ".gotmpl"
		if namesOthers || c.scan.files[file]&(holdsDeployer|holdsRelease|holdsUnknown) != 0 {
			c.holdNamedIn(reader, file)
		}
	}
}

// holdNamed tries each path of a text from its folder, from the top, and from each folder that it has named before.
func (c *Checkout) holdNamed(reader string, data []byte, folder string) {
	text := placeholder.ReplaceAllString(comment.ReplaceAllString(string(data), ""), "*")
	text = strings.ReplaceAll(text, "file://", " ")
	var paths []string
	for _, match := range keyedPath.FindAllStringSubmatch(text, -1) {
		paths = append(paths, word.FindAllString(match[1]+match[2]+match[3], -1)...)
	}
	paths = append(paths, slices.DeleteFunc(word.FindAllString(text, -1), func(w string) bool {
		return !evidentPath.MatchString(w)
	})...)
	starts, mayBeAny := []string{folder, c.Top}, false
	for range 2 {
		for _, path := range paths {
			if path = sourceRef.ReplaceAllString(path, ""); strings.Trim(path, "*./") == "" &&
				!strings.Contains(path, "..") {
				mayBeAny = mayBeAny || strings.Contains(path, "*") && anyPath.MatchString(text)
				continue
			}
			for _, found := range c.scan.glob(starts, path) {
				c.hold(reader, source.Canonical(found))
				if c.scan.disk.IsDir(found) && !slices.Contains(starts, found) {
					starts = append(starts, found)
				}
			}
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.HasPrefix(path, "..") })
	}
	if mayBeAny && len(starts) == 2 {
		c.unseen[c.Top] = cmp.Or(c.unseen[c.Top], reader)
	}
}

// anyPath matches a path that is all placeholders.
var anyPath = regexp.MustCompile(`path"?: *["']?[./]*\*[*/]*["',}\s]`)

// glob returns what a path may mean. A placeholder that is a whole part of it may stand for several.
func (s *scan) glob(starts []string, path string) (found []string) {
	for i, start := range starts {
		joined := filepath.Join(start, path)
		switch {
		case i > 1 && !strings.HasPrefix(path, ".."), !isBelow(s.top, joined):
		case !strings.Contains(path, "*") && s.disk.Has(joined):
			found = append(found, joined)
		case strings.Contains(path, "*"):
			pattern := strings.ReplaceAll(strings.TrimPrefix(joined, s.top)+"/", "/*/", "/*/**/")
			for _, candidate := range s.all {
				if doublestar.MatchUnvalidated(strings.TrimSuffix(pattern, "/"), strings.TrimPrefix(candidate, s.top)) {
					found = append(found, candidate)
				}
			}
		}
	}
	return found
}
