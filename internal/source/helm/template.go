package helm

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A call is one run of helm template.
type call struct {
	Release
	run   *source.Run
	chart *bundle
	// sealed is true if helm may read nothing but the chart and the values.
	sealed bool
	// flags and values are all that it depends on besides the chart.
	flags  []string
	values [][]byte
	// files has the text of each --set-file, by the path that it sets.
	files source.Files
}

func (r *Renderer) prepare(run *source.Run, chart *bundle, release Release) (call, error) {
	c := call{Release: release, run: run, chart: chart, sealed: release.InExpansion || run.Offline || r.Tenant}
	var err error
	if c.values, err = c.read(release.Values); err != nil {
		return c, err
	}
	if err := c.replaceOwnValues(); err != nil {
		return c, err
	}
	c.flags = []string{"--namespace=" + cmp.Or(c.Namespace, "default")}
	if err := c.addSettings(); err != nil {
		return c, err
	}
	if c.InExpansion || run.Cluster.Name != "" {
		c.seeCluster()
	}
	// A schema would refuse a stand-in.
	c.SkipSchema = c.SkipSchema || c.Incomplete || c.hasUnknowns()
	for _, option := range []struct {
		flag string
		set  bool
	}{
		{"--api-versions=" + strings.Join(c.APIVersions, ","), len(c.APIVersions) > 0},
		{"--kube-version=" + c.KubeVersion, c.KubeVersion != ""},
		{"--name-template=" + c.NameTemplate, c.NameTemplate != ""},
		{"--include-crds", c.IncludeCRDs},
		{"--skip-tests", c.SkipTests},
		{"--no-hooks", c.NoHooks},
		{"--skip-schema-validation", c.SkipSchema},
	} {
		if option.set {
			c.flags = append(c.flags, option.flag)
		}
	}
	return c, nil
}

func (c *call) addSettings() error {
	c.files = source.Files{}
	for _, setting := range c.Set {
		switch {
		case setting.File != nil:
			texts, err := c.read([]Values{*setting.File})
			if err != nil {
				return err
			}
			c.files[setting.Path] = texts[0]
		case setting.AsString:
			c.flags = append(c.flags, "--set-string="+setting.Path+"="+setting.Value)
		default:
			c.flags = append(c.flags, "--set="+setting.Path+"="+setting.Value)
		}
	}
	return nil
}

// renderAgain implements source.Release's Render.
func (c call) renderAgain(run *source.Run, more *yaml.Node, validate bool) ([]*manifest.Document, error) {
	text, err := yaml.JSON(more, yaml.Modern)
	if err != nil {
		return nil, err
	}
	c.run = run
	c.values = append(slices.Clone(c.values), text)
	// Drop each --set of a path that is in the new values, since it would outrank them.
	c.flags = slices.DeleteFunc(slices.Clone(c.flags), func(flag string) bool {
		_, argument, _ := strings.Cut(flag, "=")
		setting, _, _ := strings.Cut(argument, "=")
		return strings.HasPrefix(flag, "--set") && yaml.Get(more, strings.Split(setting, ".")...) != nil
	})
	if !validate && !c.SkipSchema {
		c.flags = append(c.flags, "--skip-schema-validation")
	}
	documents, err := c.documents()
	return documents, c.explain(err)
}

func (c *call) read(all []Values) (texts [][]byte, _ error) {
	for _, values := range all {
		data, found := c.chart.files[path.Clean(values.InChart)]
		switch {
		case values.InChart == "":
			data = values.Data
		case !found && !values.Optional:
			return nil, finding.Errorf(finding.Position{}, "the chart has no file of values %.200s", values.InChart).
				WithFix("correct the name")
		}
		texts = append(texts, data)
	}
	return texts, nil
}

func (c *call) replaceOwnValues() error {
	texts, err := c.read(c.OwnValues)
	if len(texts) == 0 {
		return err
	}
	merged := yaml.Map()
	for i, text := range texts {
		values, err := ParseValues(text)
		if err != nil {
			return CheckValues(cmp.Or(c.OwnValues[i].File, c.OwnValues[i].InChart), text)
		}
		merged = yaml.Merge(merged, values)
	}
	files := maps.Clone(c.chart.files)
	files["values.yaml"], err = yaml.JSON(merged, yaml.Modern)
	c.chart = &bundle{files: files, digest: digestOf(files)}
	return err
}

// renderSlots is a semaphore for helm template. Running more of them than there are CPUs would only take memory.
var renderSlots = make(chan struct{}, runtime.GOMAXPROCS(0)+1)

func (c call) template(helm program, more ...string) ([]byte, error) {
	folder, err := source.Once(c.run, fmt.Sprint("written ", c.chart.digest, c.sealed), func() (_ string, err error) {
		files := c.chart.files
		if c.sealed {
			files, err = withoutOpenSchemas(files, 0)
		}
		if err != nil {
			return "", err
		}
		return c.run.Write(files, nil)
	})
	if err != nil {
		return nil, err
	}
	// Values go in files, since any user can read a command line.
	files := source.Files{}
	for i, text := range c.values {
		files[strconv.Itoa(i)] = text
	}
	settings := slices.Sorted(maps.Keys(c.files))
	for i, setting := range settings {
		files["file"+strconv.Itoa(i)] = c.files[setting]
	}
	valuesFolder, err := c.run.Write(files, nil)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"template"}, c.flags, more)
	for i := range c.values {
		args = append(args, "--values="+filepath.Join(valuesFolder, strconv.Itoa(i)))
	}
	for i, setting := range settings {
		args = append(args, "--set-file="+setting+"="+filepath.Join(valuesFolder, "file"+strconv.Itoa(i)))
	}
	args = append(args, "--")
	if c.NameTemplate == "" {
		args = append(args, cmp.Or(c.Name, placeholderName))
	}
	renderSlots <- struct{}{}
	defer func() { <-renderSlots }()
	return helm.run(c.run.Context(), c.run, append(args, folder)...)
}
