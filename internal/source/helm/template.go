package helm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A call is one helm template.
type call struct {
	Release
	run   *source.Run
	chart *bundle
	// flags and values are all that it depends on besides the chart.
	flags  []string
	values [][]byte
}

// servedAPIs are served by every cluster that these VPAs go to. Some charts ask, and helm template would deny them.
var servedAPIs = []string{
	"autoscaling.k8s.io/v1", "autoscaling.k8s.io/v1/VerticalPodAutoscaler", "autoscaling/v2/HorizontalPodAutoscaler", "policy/v1/PodDisruptionBudget",
	"apps/v1/Deployment", "apps/v1/StatefulSet", "apps/v1/DaemonSet", "batch/v1/CronJob", "networking.k8s.io/v1/Ingress",
}

func (r *Renderer) prepare(run *source.Run, chart *bundle, release Release) (call, error) {
	c := call{Release: release, run: run, chart: chart}
	var err error
	if c.values, err = c.read(release.Values); err != nil {
		return c, err
	}
	if err := c.replaceOwnValues(); err != nil {
		return c, err
	}
	c.flags = []string{"--namespace=" + cmp.Or(c.Namespace, "default")}
	for _, setting := range c.Set {
		flag := "--set="
		if setting.AsString {
			flag = "--set-string="
		}
		c.flags = append(c.flags, flag+setting.Path+"="+setting.Value)
	}
	if c.InExpansion {
		c.APIVersions = slices.Concat(c.APIVersions, servedAPIs)
	}
	// A schema would refuse a stand-in, and one that refers to a URL needs the network.
	c.SkipSchema = c.SkipSchema || c.Incomplete || c.hasUnknowns() || (c.InExpansion || run.Offline || r.Tenant) && refersElsewhere(chart.files)
	for _, option := range []struct {
		flag string
		set  bool
	}{
		{"--api-versions=" + strings.Join(c.APIVersions, ","), len(c.APIVersions) > 0},
		{"--kube-version=" + c.KubeVersion, c.KubeVersion != ""},
		{"--name-template=" + c.NameTemplate, c.NameTemplate != ""},
		{"--include-crds", c.IncludeCRDs}, {"--skip-tests", c.SkipTests}, {"--no-hooks", c.NoHooks},
		{"--skip-schema-validation", c.SkipSchema},
	} {
		if option.set {
			c.flags = append(c.flags, option.flag)
		}
	}
	return c, nil
}

// again implements source.Release's Render.
func (c call) again(run *source.Run, more *yaml.Node, validate bool) ([]*manifest.Document, error) {
	text, err := yaml.JSON(more, yaml.Modern)
	if err != nil {
		return nil, err
	}
	c.run, c.values = run, append(slices.Clone(c.values), text)
	// A flag would outrank the values.
	c.flags = slices.DeleteFunc(slices.Clone(c.flags), func(flag string) bool {
		setting, _, _ := strings.Cut(flag[strings.Index(flag, "=")+1:], "=")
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
			return nil, finding.Errorf(finding.Position{}, "the chart has no file of values %.200s", values.InChart).WithFix("correct the name")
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
	for _, text := range texts {
		values, err := ParseValues(text)
		if err != nil {
			return err
		}
		merged = yaml.Merge(merged, values)
	}
	files := maps.Clone(c.chart.files)
	files["values.yaml"], err = yaml.JSON(merged, yaml.Modern)
	c.chart = &bundle{files: files, digest: digestOf(files)}
	return err
}

var remoteReference = regexp.MustCompile(`"\$ref"\s*:\s*"[a-z]+://`)

func refersElsewhere(files source.Files) bool {
	for name, data := range files {
		if path.Base(name) == "values.schema.json" && remoteReference.Match(data) {
			return true
		}
		if path.Ext(name) == ".tgz" {
			if inner, err := source.ReadArchive(name, data); err == nil && refersElsewhere(inner) {
				return true
			}
		}
	}
	return false
}

// cacheFormat changes when an entry comes to hold something else.
const cacheFormat = "1"

// documents returns the render, from the cache if it can. No Secret is ever cached.
func (c call) documents() ([]*manifest.Document, error) {
	helm, err := findHelm(c.run)
	if err != nil {
		return nil, err
	}
	key := hashOf(cacheFormat, helm.version, c.chart.digest, c.Name, strconv.FormatBool(c.InExpansion), hashOf(c.flags...), hashOf(c.values...))
	if text, cached := renders.get(key); cached {
		return c.parse(text)
	}
	text, err := c.template(helm)
	// Some charts refuse to render unless the cluster has a CRD that they use, as it must if they are deployed.
	if _, refused := errors.AsType[failure](err); refused && c.InExpansion {
		if asked := askedVersions(c.chart.files); asked != "" {
			text, err = c.template(helm, "--api-versions="+asked)
		}
	}
	if err != nil {
		return nil, err
	}
	documents, err := c.parse(text)
	if err != nil {
		return nil, err
	}
	isSecret := func(item *manifest.Item) bool { return item.GroupKind() == kube.SecretKind }
	if c.Sensitive || !c.InExpansion && slices.ContainsFunc(manifest.Items(documents), isSecret) {
		return documents, nil
	}
	var kept yaml.Stream
	for _, document := range documents {
		if err := document.AppendTo(&kept, isSecret); err != nil {
			return nil, err
		}
	}
	renders.put(key, kept.Bytes())
	return documents, nil
}

var versionQuestion = regexp.MustCompile(`APIVersions\.Has "([\w-]+(?:\.[\w-]+)+/[\w/]+)"`)

// askedVersions lists the APIs that the templates ask about, but for those of Kubernetes and OpenShift, which change a chart.
func askedVersions(files source.Files) string {
	var asked []string
	for _, data := range files {
		for _, match := range versionQuestion.FindAllSubmatch(data, -1) {
			version := string(match[1])
			if !strings.Contains(version, "openshift") && (!strings.Contains(version, ".k8s.io/") || strings.HasPrefix(version, "gateway.")) {
				asked = append(asked, version)
			}
		}
	}
	slices.Sort(asked)
	return strings.Join(slices.Compact(asked), ",")
}

// working holds a place for each helm that renders. More than the CPUs would only take memory.
var working = make(chan struct{}, runtime.GOMAXPROCS(0)+1)

func (c call) template(helm program, more ...string) ([]byte, error) {
	folder, err := source.Once(c.run, "written "+c.chart.digest, func() (string, error) { return c.run.Write(c.chart.files, nil) })
	if err != nil {
		return nil, err
	}
	// Files, since anyone can read a command line.
	files := source.Files{}
	for i, text := range c.values {
		files[strconv.Itoa(i)] = text
	}
	valuesFolder, err := c.run.Write(files, nil)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"template"}, c.flags, more)
	for i := range c.values {
		args = append(args, "--values="+filepath.Join(valuesFolder, strconv.Itoa(i)))
	}
	args = append(args, "--")
	if c.NameTemplate == "" {
		args = append(args, cmp.Or(c.Name, placeholderName))
	}
	working <- struct{}{}
	defer func() { <-working }()
	return helm.run(append(args, folder)...)
}

// parse takes what Helm and the API server do, such as a key that a chart writes twice.
func (c call) parse(text []byte) ([]*manifest.Document, error) {
	const name = "helm's output"
	documents, err := c.run.Parse(name, text)
	if err != nil {
		documents, err = c.run.Parse(name, tidy(text))
	}
	if err != nil {
		return nil, failure("its output is not valid: " + finding.From(err)[0].Message)
	}
	if c.InExpansion {
		documents = slices.DeleteFunc(documents, func(d *manifest.Document) bool {
			return d.Envelope == nil && len(d.Items) == 1 && d.Items[0].GroupKind() == kube.SecretKind
		})
	}
	return documents, nil
}

func tidy(text []byte) []byte {
	var out yaml.Stream
	for _, chunk := range yaml.Split(text) {
		if _, err := yaml.ParseOne("", chunk.Text); err != nil {
			if _, pastLimit := yaml.ParseWithinLimits("", chunk.Text); pastLimit == nil {
				chunk.Text = rewritten(chunk.Text)
			}
		}
		out.Add(chunk.Text)
	}
	return out.Bytes()
}

// rewritten returns a document as Helm's own parser reads it, in which the last of two equal keys wins.
func rewritten(document []byte) []byte {
	text, err := sigsyaml.YAMLToJSON(document)
	if err == nil {
		text, err = sigsyaml.JSONToYAML(text)
	}
	if err != nil {
		return document
	}
	return slices.Concat([]byte("---\n"), sourceComment.Find(document), []byte("\n"), text)
}

var templatePlace = regexp.MustCompile(`[\w./-]+/templates/[\w./-]+(:\d+)*`)

// explain words a failure. One that is for want of the cluster's values cannot be mended in Git, and is only a warning.
func (c call) explain(err error) error {
	said, fromHelm := errors.AsType[failure](err)
	if !fromHelm {
		return err
	}
	cause := fmt.Sprintf("%.600s", said)
	if c.Sensitive {
		cause = "it fails in " + cmp.Or(templatePlace.FindString(string(said)), "the chart") + " (its words are withheld, as they may quote a Secret)"
	}
	isBroken := strings.Contains(string(said), "parse error at")
	if source.IsUnknown(string(said)) || c.Incomplete && !isBroken && templatePlace.MatchString(string(said)) {
		return source.Unseen(source.CommitTheValue, "its chart does not render without values that only the cluster has: %s", cause)
	}
	return finding.Errorf(finding.Position{}, "helm template: %s", cause).WithFix("correct the values, or the chart")
}
