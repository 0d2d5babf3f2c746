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
)

// A checkout is what a search of its files shows of who deploys what. Nothing is built for it.
type checkout struct {
	top       string
	deployers []deployer
	// charts has the text of each chart that makes Applications, by its folder.
	charts map[string][]byte
}

// readCheckout passes over what it cannot read.
func readCheckout(top string) *checkout {
	c, disk := &checkout{top: top, charts: map[string][]byte{}}, &source.Disk{}
	configMaps, chart := map[string][]string{}, ""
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
			c.read(path, data, configMaps)
		}
		return nil
	})
	maps.DeleteFunc(c.charts, func(_ string, text []byte) bool {
		return !bytes.Contains(text, []byte("kind: "+kube.ApplicationKind.Kind))
	})
	// Where several files have a ConfigMap of one name, each release most likely has its own.
	for i, d := range c.deployers {
		for _, name := range d.configMaps {
			if len(configMaps[name]) == 1 {
				c.deployers[i].values = append(c.deployers[i].values, configMaps[name][0])
			}
		}
	}
	return c
}

var ofInterest = regexp.MustCompile(`toolkit\.fluxcd\.io|argoproj\.io|kind"?: *"?ConfigMap`)

func (c *checkout) read(file string, data []byte, configMaps map[string][]string) {
	if !ofInterest.Match(data) {
		return
	}
	documents, _ := manifest.Reader{Keep: func(o *kube.Object) bool { return o.Deploys != nil }}.Read(file, data)
	for _, item := range manifest.Items(documents) {
		if item.Deploys != nil {
			c.deployers = append(c.deployers, readDeployer(c.top, item))
		} else if item.GroupKind() == kube.ConfigMapKind {
			configMaps[item.Name] = append(configMaps[item.Name], file)
		}
	}
}

// chartsNaming returns the charts of Applications that spell out the path of a file, of its folder, or of a kustomization that builds it.
func (c *checkout) chartsNaming(file string, kustomizations []string) (folders []string) {
	if len(c.charts) == 0 {
		return nil
	}
	paths := []string{file}
	for _, path := range append(slices.Clone(kustomizations), file) {
		paths = append(paths, filepath.Dir(path))
	}
	for _, folder := range slices.Sorted(maps.Keys(c.charts)) {
		if slices.ContainsFunc(paths, func(path string) bool {
			relative, _ := filepath.Rel(c.top, path) // both are absolute
			before := `path: *["']?(\./)?`
			if path == file {
				before = `[\s/"'\[]`
			}
			return regexp.MustCompile(before + regexp.QuoteMeta(filepath.ToSlash(relative)) + `/?[\s"'\],}]`).Match(c.charts[folder])
		}) {
			folders = append(folders, folder)
		}
	}
	return folders
}
