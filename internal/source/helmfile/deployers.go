package helmfile

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A deployer is the object that stands for a release.
type deployer struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Resolved resolved `json:"resolved"`
}

// resolved is what a release's own fields do not say.
type resolved struct {
	Chart helm.Chart `json:"chart"`
	// Folder is where its paths start.
	Folder string `json:"folder"`
	// Files names the file behind each of its values and then its secrets, or is empty for those written in place.
	Files []string `json:"files"`
	// Destination is its context, if the releases have several.
	Destination string `json:"destination"`
}

// releases turns what helmfile printed into deployers.
type releases struct {
	run           *source.Run
	states, named []state
	step          *kube.Step
	sensitive     bool
}

func (r releases) deployers() (items []*manifest.Item, _ error) {
	contexts := map[string]bool{}
	for _, s := range slices.Concat(r.states, r.named) {
		for _, release := range yaml.Elements(s.root, "releases") {
			s.complete(release, EnvironmentOf(r.run.Cluster))
			if s.deploys(release) && yaml.Text(release, "kubeContext") != "" {
				contexts[yaml.Text(release, "kubeContext")] = true
			}
		}
	}
	for _, s := range r.states {
		for _, release := range yaml.Elements(s.root, "releases") {
			if !s.deploys(release) {
				continue
			}
			own := resolved{Chart: s.chartOf(&r.run.Disk, release, r.states), Folder: filepath.Dir(s.file)}
			own.Files = r.filesOf(s, release)
			if len(contexts) > 1 {
				own.Destination = yaml.Text(release, "kubeContext")
			}
			item, err := r.deployer(s, release, own)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}

// filesOf passes over a missing file, as helmfile does where that is allowed. It returns nil if it cannot tell.
func (r releases) filesOf(s state, embedded *yaml.Node) (files []string) {
	var written *yaml.Node
	for _, other := range r.named {
		for _, release := range yaml.Elements(other.root, "releases") {
			differs := func(key string) bool { return yaml.Text(release, key) != yaml.Text(embedded, key) }
			if other.file == s.file && other.deploys(release) &&
				!slices.ContainsFunc([]string{"name", "namespace", "kubeContext"}, differs) {
				written = release
			}
		}
	}
	for _, entry := range valuesOf(written) {
		pattern := source.Resolve(filepath.Dir(s.file), yaml.Text(written, "valuesPathPrefix")+entry.Value)
		if entry.Kind != yaml.ScalarNode {
			files = append(files, "")
		} else if r.run.Has(pattern) {
			files = append(files, pattern)
		}
	}
	if len(files) != len(valuesOf(embedded)) {
		return nil
	}
	return files
}

func valuesOf(release *yaml.Node) []*yaml.Node {
	return slices.Concat(yaml.Elements(release, "values"), yaml.Elements(release, "secrets"))
}

func (r releases) deployer(s state, release *yaml.Node, own resolved) (*manifest.Item, error) {
	kind := kube.HelmfileReleaseKind
	d := deployer{APIVersion: kind.Group + "/v1", Kind: kind.Kind, Resolved: own}
	d.Metadata.Name = yaml.Text(release, "name")
	d.Metadata.Namespace = yaml.Text(release, "namespace")
	// A release has no annotations, so its labels choose the profile.
	labels := yaml.Merge(yaml.Get(s.root, "commonLabels"), yaml.Get(release, "labels"))
	if err := yaml.Decode(labels, &d.Metadata.Annotations); err != nil {
		return nil, err
	}
	maps.DeleteFunc(d.Metadata.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, keys.Prefix) })
	yaml.Delete(release, "labels")
	yaml.Delete(release, "chartPath") // that of the stand-in, which is another in each run
	root, err := yaml.From(d)
	if err != nil {
		return nil, err
	}
	yaml.Set(root, "spec", release)
	text, err := yaml.Encode(root)
	if err != nil {
		return nil, err
	}
	documents, err := r.run.Parse("", text)
	if err != nil {
		return nil, err
	}
	item := manifest.Items(documents)[0]
	item.SetOrigin(&kube.Origin{Step: r.step, Sensitive: r.sensitive})
	item.MoveTo(r.positionOf(s, item.Name))
	return item, nil
}

// positionOf finds the line with a release's name, unless a template makes that.
func (r releases) positionOf(s state, name string) finding.Position {
	at := finding.Position{File: r.run.DisplayPath(s.file)}
	text, _ := r.run.ReadFile(s.file) // it may be remote
	start := max(0, strings.Index(string(text), "\nreleases:"))
	line := regexp.MustCompile(`(?m)^[ -]*name: *["']?` + regexp.QuoteMeta(name) + `["']?\s*$`)
	if found := line.FindIndex(text[start:]); found != nil {
		at.Line = 1 + strings.Count(string(text[:start+found[0]]), "\n")
	}
	return at
}
