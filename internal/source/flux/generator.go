package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

var artifactGenerator = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

type generatorSpec struct {
	Sources []struct {
		Alias string `json:"alias"`
		reference
	} `json:"sources"`
	Artifacts []struct {
		Name string `json:"name"`
		Copy []struct {
			From     string   `json:"from"`
			To       string   `json:"to"`
			Exclude  []string `json:"exclude"`
			Strategy string   `json:"strategy"`
			Optional bool     `json:"optional"`
		} `json:"copy"`
	} `json:"artifacts"`
}

// generatedArtifact returns the ExternalArtifact that an ArtifactGenerator makes.
func (d deployer) generatedArtifact(ref reference, depth int) (artifact, error) {
	indexIn := func(generator *manifest.Item) int {
		artifacts := yaml.Elements(generator.Tree(), "spec", "artifacts")
		return slices.IndexFunc(artifacts, func(n *yaml.Node) bool {
			return yaml.Text(n, "name") == ref.Name &&
				cmp.Or(yaml.Text(n, "namespace"), generator.Namespace, ref.Namespace) == ref.Namespace
		})
	}
	makesIt := func(generator *manifest.Item) bool { return indexIn(generator) >= 0 }
	item, err := d.FindFunc(artifactGenerator, makesIt)
	if mirror := d.run.Mirror(ref.Name); item == nil && err == nil && mirror != "" {
		top, err := d.run.Unpack(mirror)
		return artifact{top: top, name: mirror}, err
	}
	if item == nil {
		return artifact{}, cmp.Or(err, notInView(ref, ref.Name))
	}
	spec, err := source.DecodeSpec[generatorSpec](item)
	if err != nil {
		return artifact{}, err
	}
	sources := map[string]reference{}
	for _, s := range spec.Sources {
		sources["@"+s.Alias] = s.in(cmp.Or(item.Namespace, ref.Namespace))
	}
	var copies []copySpec
	for _, written := range spec.Artifacts[indexIn(item)].Copy {
		if source.IsUnknown(written.From, written.To) {
			return artifact{}, source.Unseen(source.FixCommitValue,
				"only the cluster knows what %s is copied from", ref)
		}
		alias, pattern, _ := strings.Cut(written.From, "/")
		if sources[alias].Name == "" {
			return artifact{}, item.Errorf(item.Position, "no source has the alias of %.200q", written.From).
				WithFix("add it to sources")
		}
		folder, _ := doublestar.SplitPattern(pattern)
		from, err := d.artifactOf(sources[alias], folder, depth+1)
		if err != nil {
			return artifact{}, err
		}
		copies = append(copies, copySpec{
			source:   from,
			pattern:  pattern,
			to:       strings.TrimPrefix(written.To, "@artifact/"),
			exclude:  written.Exclude,
			strategy: written.Strategy,
			optional: written.Optional,
		})
	}
	made, err := assemble(d.run, ref, copies)
	return made, finding.From(err).At(item.Position).Err()
}
