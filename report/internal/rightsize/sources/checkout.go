package sources

import (
	"bytes"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A checkout records who deploys what, as far as a search of its files shows. Nothing is built for it.
type checkout struct {
	top       string
	deployers []deployer
	// byPath has the indexes of the deployers that name each file or folder.
	byPath map[string][]int
	// charts has the text of each chart that makes Applications, by its folder.
	charts map[string][]byte
}

// readCheckout searches a folder, and skips what it cannot read.
func readCheckout(top string) *checkout {
	c := &checkout{top: top, charts: map[string][]byte{}}
	disk := &source.Disk{}
	var items []*manifest.Item
	chart := ""
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case entry.IsDir() && (chart == "" || !isUnder(chart, path)) && disk.Has(filepath.Join(path, helm.ChartFile)):
			chart = path
		case entry.IsDir() || !source.IsManifestName(path):
		case chart != "" && isUnder(chart, path):
			data, _ := disk.ReadFile(path)
			c.charts[chart] = append(append(c.charts[chart], data...), '\n')
		default:
			data, _ := disk.ReadFile(path)
			items = append(items, readObjects(path, data)...)
		}
		return nil //nolint:nilerr // The rest of the checkout still counts.
	})
	maps.DeleteFunc(c.charts, func(_ string, text []byte) bool {
		return !bytes.Contains(text, []byte("kind: "+kube.ApplicationKind.Kind))
	})
	c.setDeployers(deployersAmong(top, items))
	return c
}

func (c *checkout) setDeployers(deployers []deployer) {
	c.deployers = deployers
	c.byPath = map[string][]int{}
	for i, d := range deployers {
		for _, path := range slices.Concat(d.folders, d.plain, d.trees, d.values) {
			c.byPath[path] = append(c.byPath[path], i)
		}
	}
}

// deployersOf returns the deployers that read a file or build one of some kustomizations, in their order.
// It asks only those that name such a file or a folder above one, since each workload may have its own deployer.
func (c *checkout) deployersOf(file string, kustomizations []string) (found []deployer) {
	var candidates []int
	for _, start := range append([]string{file}, kustomizations...) {
		for path := range selfAndParents(start) {
			candidates = append(candidates, c.byPath[path]...)
		}
	}
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if c.deployers[i].deploys(file, kustomizations) {
			found = append(found, c.deployers[i])
		}
	}
	return found
}

// isDeployed reports whether a deployer builds a kustomization.
func (c *checkout) isDeployed(kustomization string) bool {
	folder := filepath.Dir(kustomization)
	return slices.ContainsFunc(c.byPath[folder], func(i int) bool {
		return slices.Contains(c.deployers[i].folders, folder)
	})
}

var relevantKinds = regexp.MustCompile(`fluxcd\.io|argoproj\.io|kind"?: *"?ConfigMap`)

func readObjects(file string, data []byte) []*manifest.Item {
	if !relevantKinds.Match(data) {
		return nil
	}
	documents, _ := manifest.Reader{}.Read(file, data)
	return manifest.Items(documents)
}

func deployersAmong(top string, items []*manifest.Item) (deployers []deployer) {
	configMaps := map[string][]string{}
	generated := artifacts{}
	for _, item := range items {
		switch item.Kind {
		case kube.ConfigMapKind.Kind:
			configMaps[item.Name] = append(configMaps[item.Name], item.Position.File)
		case "ArtifactGenerator":
			generated.read(item.Tree())
		}
	}
	for _, item := range items {
		if item.Deploys == nil {
			continue
		}
		d := readDeployer(top, item, generated)
		// Where several files have a ConfigMap of one name, each release most likely has its own.
		for _, from := range yaml.Elements(item.Tree(), "spec", "valuesFrom") {
			if files := configMaps[yaml.Text(from, "name")]; len(files) == 1 {
				d.values = append(d.values, files[0])
			}
		}
		deployers = append(deployers, d)
	}
	return deployers
}

// chartsNaming returns the charts of Applications that spell out the path of a file, of its folder,
// or of a kustomization that builds it.
func (c *checkout) chartsNaming(file string, kustomizations []string) (folders []string) {
	if len(c.charts) == 0 {
		return nil
	}
	patterns := []*regexp.Regexp{c.pathPattern(`[\s/"'\[]`, file)}
	for _, path := range append(slices.Clone(kustomizations), file) {
		patterns = append(patterns, c.pathPattern(`path: *["']?(\./)?`, filepath.Dir(path)))
	}
	for _, folder := range slices.Sorted(maps.Keys(c.charts)) {
		if slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.Match(c.charts[folder]) }) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// pathPattern matches a whole path, relative to the top of the checkout, after the expression before.
func (c *checkout) pathPattern(before, path string) *regexp.Regexp {
	relative, _ := filepath.Rel(c.top, path) // both are absolute
	return regexp.MustCompile(before + regexp.QuoteMeta(filepath.ToSlash(relative)) + `/?[\s"'\],}]`)
}
