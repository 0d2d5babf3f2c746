package source

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// ConfigFile is the name of a folder's own config.
const ConfigFile = "vpagen.yaml"

// Rank orders the places in which a config can be. The lowest wins.
type Rank int

// The ranks.
const (
	// InFolder is a folder's vpagen.yaml, or a ResourceList's functionConfig.
	InFolder Rank = iota
	// InTransformer is vpagen among the transformers of the kustomization that is built.
	InTransformer
	InBaseTransformer
)

// Offer is a config that a run found.
type Offer struct {
	// File is what findings call it.
	File string
	Data []byte
	Rank Rank

	// A functionConfig is parsed already, and has the name of its ResourceList.
	node *yaml.Node
	list string
	// parsed is set for a config that several loads share.
	parsed *profiles.Config
}

func (o Offer) parse() (*profiles.Config, error) {
	if o.parsed != nil {
		return o.parsed, nil
	}
	if o.node != nil {
		return profiles.ParseNode(o.File, o.node)
	}
	return profiles.Parse(o.File, o.Data)
}

// configs holds the candidates for the config.
type configs struct {
	// named is the one that a flag names, and namedErr says why it could not be read.
	named    *Offer
	namedErr error
	// best has the different offers of the lowest rank.
	best []Offer
}

func (c *configs) readNamed(path string, parsed *profiles.Config, read func(string) ([]byte, error)) {
	if path == "" && parsed == nil {
		return
	}
	c.named = &Offer{File: path, parsed: parsed}
	if parsed == nil {
		c.named.Data, c.namedErr = read(path)
	}
}

func (c *configs) offer(o Offer) {
	if len(c.best) > 0 && o.Rank < c.best[0].Rank {
		c.best = nil
	}
	isKnown := slices.ContainsFunc(c.best, func(known Offer) bool { return bytes.Equal(known.Data, o.Data) })
	if len(c.best) == 0 || o.Rank == c.best[0].Rank && !isKnown {
		c.best = append(c.best, o)
	}
}

// readFolderConfig returns nil if the folder has none.
func readFolderConfig(disk *Disk, folder string) (*Offer, error) {
	path := filepath.Join(folder, ConfigFile)
	if !disk.Has(path) {
		return nil, nil
	}
	data, err := disk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return &Offer{File: path, Data: data}, nil
}

// offerFunctionConfig ignores the empty ConfigMap that hosts send when there is no config.
func (c *configs) offerFunctionConfig(list string, root *yaml.Node) {
	data := yaml.Get(root, "data")
	isBare := yaml.Text(root, "kind") == "ConfigMap" && (yaml.IsNull(data) || len(data.Content) == 0)
	if yaml.IsNull(root) || len(root.Content) == 0 || isBare {
		return
	}
	// The host encoded it, so its lines are not those of any file.
	yaml.ForgetLines(root)
	annotations := yaml.Get(root, "metadata", "annotations")
	file := cmp.Or(yaml.Text(annotations, keys.Path), yaml.Text(annotations, keys.LegacyPath), "functionConfig")
	text, _ := yaml.JSON(root, yaml.Modern) // the text only serves to compare two configs
	c.offer(Offer{File: file, Data: text, node: root, list: list})
}

// candidates returns the configs that no other outranks, and where each stands.
func (in *Input) candidates() (offers []Offer, places []finding.Position) {
	if named := in.configs.named; named != nil {
		return []Offer{*named}, nil
	}
	covered := map[string]bool{}
	for _, o := range in.configs.best {
		offers = append(offers, o)
		places = append(places, finding.Position{File: o.File})
		covered[Canonical(cmp.Or(o.list, o.File))] = true
	}
	// Silently ignoring a subfolder's config would drop the VPAs of its rules.
	for _, item := range manifest.Items(in.Documents) {
		if item.GroupKind() == kube.ConfigKind && (len(covered) == 0 || !covered[Canonical(item.ReadFrom)]) {
			offers = append(offers, Offer{File: item.Position.File, node: item.Node})
			places = append(places, item.Position)
		}
	}
	return offers, places
}

// ConfigPlaces returns where the paths hold a config.
func (in *Input) ConfigPlaces() []finding.Position {
	_, places := in.candidates()
	return places
}

// Config returns the one config, which is the built-in one if the input has none.
func (in *Input) Config() (*profiles.Config, error) {
	switch offers, places := in.candidates(); {
	case in.configs.namedErr != nil:
		return nil, in.configs.namedErr
	case len(offers) == 0:
		return profiles.Builtin(), nil
	case len(offers) > 1:
		return nil, finding.Errorf(places[1], "a second config, after %s", places[0]).
			WithFix("keep one, render the folders one at a time, or choose one with --config " +
				"or as the function's config")
	default:
		return offers[0].parse()
	}
}

// Configs is Config for a command that can work with a config for each folder. It returns all, or none.
func (in *Input) Configs() (all []*profiles.Config, err error) {
	if in.configs.namedErr != nil {
		return nil, in.configs.namedErr
	}
	var problems finding.List
	offers, _ := in.candidates()
	for _, o := range offers {
		config, err := o.parse()
		all = append(all, config)
		problems = append(problems, finding.From(err)...)
	}
	return all, problems.Err()
}

// ReadConfig returns the config for a command that reads no manifests: the file's, else that of a folder, else the
// built-in one. Either name may be empty.
func ReadConfig(file, folder string) (*profiles.Config, error) {
	var in Input
	in.configs.readNamed(file, nil, (&Disk{}).read)
	if file == "" && folder != "" {
		offer, err := readFolderConfig(&Disk{}, folder)
		if err != nil {
			return nil, err
		}
		if offer != nil {
			in.configs.offer(*offer)
		}
	}
	return in.Config()
}

// OutrankedConfigs returns the configs of the paths' folders that a named one has replaced.
func (in *Input) OutrankedConfigs() (files []string) {
	for _, o := range in.configs.best {
		if named := in.configs.named; named != nil && Canonical(o.File) != Canonical(named.File) {
			files = append(files, o.File)
		}
	}
	return files
}

// Excludes reports whether a file or a folder is under a config's exclude. The config may be nil.
func Excludes(config *profiles.Config, path string) bool {
	return config != nil && Matches(config, config.Exclude, path)
}

// Matches reports whether one of a config's globs takes a path, or a folder that it is in.
func Matches(config *profiles.Config, globs []string, path string) bool {
	if len(globs) == 0 {
		return false
	}
	name, _ := filepath.Rel(Canonical(filepath.Dir(config.File)), Canonical(path)) // both are absolute
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = filepath.Clean(glob)
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
