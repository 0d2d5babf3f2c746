package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
	"github.com/vpagen/vpagen/profiles"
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
func openConfig(input *source.Input, path string, newText []byte) (_ *configFile, err error) {
	c, disk := &configFile{path: path, line: 1, text: newText}, &source.Disk{}
	if places := input.ConfigPlaces(); len(places) > 1 {
		_, err := input.Config()
		return nil, err
	} else if len(places) == 1 {
		c.path, c.line = places[0].File, max(places[0].Line, 1)
		if !disk.Has(c.path) {
			return nil, finding.Errorf(places[0], "this config is in no file that can be added to").WithFix("name its source, or a new file, with --config")
		}
	}
	if disk.Has(c.path) {
		if err := c.read(disk); err != nil {
			return nil, err
		}
	}
	c.config, err = c.parse(c.text)
	return c, err
}

// read leaves the text as it is for an empty file, such as the shell makes for the output.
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
			found, c.text, c.line = root, chunk.Text, chunk.Line
		}
	}
	if kind := yaml.Text(found, "kind"); kind != "" && kind != kube.ConfigKind.Kind {
		return finding.Errorf(finding.Position{File: c.path, Line: c.line}, "a config inside a %s cannot be added to", kind).
			WithFix("move it into a file of its own, or name a new one with --config")
	}
	return nil
}

// parse keeps the lines of the file.
func (c *configFile) parse(text []byte) (*profiles.Config, error) {
	return profiles.Parse(c.path, append(bytes.Repeat([]byte("\n"), c.line-1), text...))
}

// with gives each candidate its profile, and returns the config that has them all.
func (c *configFile) with(taken []*candidate, graph *kube.Graph) (text []byte, _ *profiles.Config, err error) {
	added, targets := assignProfiles(c.config, taken), yaml.Sequence()
	listed := map[kube.Key]int{}
	for i, t := range c.config.Targets {
		listed[kube.KeyOf(t.Namespace, kube.Resolve(finding.Ref{APIVersion: t.APIVersion, Kind: t.Kind, Name: t.Name}))] = i
	}
	file, err := yamledit.Open(c.path, c.text)
	if err != nil {
		return nil, nil, err
	}
	for _, v := range slices.SortedFunc(slices.Values(taken), byTarget) {
		i, isListed := listed[kube.KeyOf(v.target.Namespace, v.target)]
		// An entry with no namespace stands for a workload only if no other has that name.
		if anywhere := (finding.Ref{APIVersion: v.target.APIVersion, Kind: v.target.Kind, Name: v.target.Name}); !isListed && v.workload != nil &&
			graph.Find(&kube.Object{Ref: anywhere}, anywhere) == v.workload {
			i, isListed = listed[kube.KeyOf("", v.target)]
		}
		if !isListed {
			targets.Content = append(targets.Content, v.entry())
		} else if err := v.update(file, i); err != nil {
			return nil, nil, c.cannotEdit(err)
		}
	}
	text, err = file.Edited()
	if err == nil && len(added.Content) > 0 {
		text, err = yamledit.Append(text, 1, "profiles", added)
	}
	if err == nil && len(targets.Content) > 0 {
		text, err = yamledit.Append(text, 1, "targets", targets)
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

func byTarget(a, b *candidate) int {
	return cmp.Or(cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name), cmp.Compare(a.key.Kind, b.key.Kind))
}

// entry returns the candidate as one of targets.
func (c *candidate) entry() *yaml.Node {
	entry := yaml.Map()
	entry.Style = yaml.FlowStyle
	for _, field := range [][2]string{
		{"apiVersion", c.target.APIVersion}, {"kind", c.target.Kind}, {"namespace", c.target.Namespace}, {"name", c.target.Name},
		{"profile", c.profile}, {"vpaName", c.Name},
	} {
		if field[1] != "" {
			yaml.Set(entry, field[0], yaml.String(field[1]))
		}
	}
	return entry
}

// update makes an existing entry of targets stand for the candidate.
func (c *candidate) update(file *yamledit.File, index int) error {
	for _, field := range [][2]string{{"profile", c.profile}, {"vpaName", c.Name}} {
		slot, err := file.FindIn(1, "targets", strconv.Itoa(index), field[0])
		if err != nil {
			return err
		}
		slot.Set(field[1])
	}
	return nil
}
