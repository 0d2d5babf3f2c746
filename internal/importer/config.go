package importer

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// A configFile is the config that an import adds to.
type configFile struct {
	path string
	// line is where its document starts, in a file that may have others.
	line int
	// text is that document, in UTF-8.
	text   []byte
	config *profiles.Config
}

// openConfig finds the config that is in effect: one that the paths hold, or else the file at path.
func openConfig(input *source.Input, path string, newText []byte) (*configFile, error) {
	places := input.ConfigPlaces()
	if len(places) > 1 {
		_, err := input.Config() // the error names the configs
		return nil, err
	}
	c := &configFile{path: path, line: 1, text: newText}
	disk := &source.Disk{}
	if len(places) == 1 {
		c.path, c.line = places[0].File, max(places[0].Line, 1)
		if !disk.Has(c.path) {
			return nil, finding.Errorf(places[0], "this config is in no file that can be added to").
				WithFix("name its source, or a new file, with --config")
		}
	}
	if disk.Has(c.path) {
		if err := c.read(disk); err != nil {
			return nil, err
		}
	}
	var err error
	c.config, err = c.parse(c.text)
	return c, err
}

// read finds the config's document in the file.
// An empty file, as a shell redirect of the output creates, leaves c.text as it is.
func (c *configFile) read(disk *source.Disk) error {
	data, err := disk.ReadFile(c.path)
	if err != nil {
		return err
	}
	if data, err = yaml.ToUTF8(c.path, data); err != nil {
		return err
	}
	var found *yaml.Node
	for _, chunk := range yaml.Split(data) {
		root, err := yaml.Parse(chunk.Text, finding.Position{File: c.path, Line: chunk.Line})
		if err != nil {
			return err
		}
		if !yaml.IsNull(root) && (found == nil || yaml.Text(found, "kind") != kube.ConfigKind.Kind) {
			found = root
			c.text, c.line = chunk.Text, chunk.Line
		}
	}
	if kind := yaml.Text(found, "kind"); kind != "" && kind != kube.ConfigKind.Kind {
		at := finding.Position{File: c.path, Line: c.line}
		return finding.Errorf(at, "a config inside a %s cannot be added to", kind).
			WithFix("move it into a file of its own, or name a new one with --config")
	}
	return nil
}

// parse pads the text, so that errors have the line numbers of the file.
func (c *configFile) parse(text []byte) (*profiles.Config, error) {
	return profiles.Parse(c.path, append(bytes.Repeat([]byte("\n"), c.line-1), text...))
}

// withCandidates gives each candidate its profile, and returns the config with them all, as text and parsed.
func (c *configFile) withCandidates(taken []*candidate, graph *kube.Graph) ([]byte, *profiles.Config, error) {
	added := assignProfiles(c.config, taken)
	file, err := yamledit.Open(c.path, c.text)
	if err != nil {
		return nil, nil, err
	}
	listed := indexTargets(c.config)
	targets := yaml.Sequence()
	for _, vpa := range slices.SortedFunc(slices.Values(taken), compareTargets) {
		i, isListed := listed.find(vpa, graph)
		if !isListed {
			targets.Content = append(targets.Content, vpa.targetEntry())
		} else if err := vpa.updateTargetEntry(file, i); err != nil {
			return nil, nil, c.cannotEdit(err)
		}
	}
	text, err := file.Edited()
	if err == nil && len(added.Content) > 0 {
		text, err = yamledit.Append(text, 1, added, "profiles")
	}
	if err == nil && len(targets.Content) > 0 {
		text, err = yamledit.Append(text, 1, targets, "targets")
	}
	if err != nil {
		return nil, nil, c.cannotEdit(err)
	}
	config, err := c.parse(text)
	if err != nil {
		return nil, nil, c.cannotEdit(fmt.Errorf("it would be invalid: %s", finding.From(err)[0].Text()))
	}
	return text, config, nil
}

func (c *configFile) cannotEdit(err error) error {
	return finding.Errorf(finding.Position{File: c.path}, "cannot add to this config: %v", err).
		WithFix("print a new one with --config and a file that does not exist, and merge the two by hand")
}

// replacement returns an edit that puts text in place of the config's document, or appends it if the file has none.
func (c *configFile) replacement(text []byte) editFunc {
	return func(file []byte) ([]byte, error) {
		if len(file) == 0 {
			return text, nil
		}
		if !bytes.Contains(file, c.text) {
			return slices.Concat(file, yaml.MissingBreak(file), text), nil
		}
		return bytes.Replace(file, c.text, text, 1), nil
	}
}

// A targetIndex gives the position of each entry in a config's targets.
type targetIndex map[kube.Key]int

func indexTargets(config *profiles.Config) targetIndex {
	index := targetIndex{}
	for i, t := range config.Targets {
		ref := kube.Resolve(finding.Ref{APIVersion: t.APIVersion, Kind: t.Kind, Name: t.Name})
		index[kube.KeyOf(t.Namespace, ref)] = i
	}
	return index
}

// find returns the position of the entry for the candidate's target.
func (index targetIndex) find(c *candidate, graph *kube.Graph) (i int, found bool) {
	i, found = index[kube.KeyOf(c.target.Namespace, c.target)]
	if found || c.workload == nil {
		return i, found
	}
	// An entry with no namespace matches a workload only if no other workload has that name.
	anywhere := finding.Ref{APIVersion: c.target.APIVersion, Kind: c.target.Kind, Name: c.target.Name}
	if graph.Find(&kube.Object{Ref: anywhere}, anywhere) == c.workload {
		i, found = index[kube.KeyOf("", c.target)]
	}
	return i, found
}

// targetEntry returns the candidate as an entry of targets.
func (c *candidate) targetEntry() *yaml.Node {
	entry := yaml.Map()
	entry.Style = yaml.FlowStyle
	for _, field := range [][2]string{
		{"apiVersion", c.target.APIVersion},
		{"kind", c.target.Kind},
		{"namespace", c.target.Namespace},
		{"name", c.target.Name},
		{"profile", c.profile},
		{"vpaName", c.Name},
	} {
		if field[1] != "" {
			yaml.Set(entry, field[0], yaml.String(field[1]))
		}
	}
	return entry
}

// updateTargetEntry makes an existing entry of targets render the candidate.
func (c *candidate) updateTargetEntry(file *yamledit.File, index int) error {
	for _, field := range [][2]string{{"profile", c.profile}, {"vpaName", c.Name}} {
		slot, err := file.FindIn(1, "targets", strconv.Itoa(index), field[0])
		if err != nil {
			return err
		}
		slot.Set(field[1])
	}
	return nil
}
