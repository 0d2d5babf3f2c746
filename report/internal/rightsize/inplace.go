package rightsize

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

const (
	byHand     = "edit it by hand, or use --patch"
	inValues   = "set it in the chart's values"
	oneOverlay = "to change one overlay alone, use --patch"
)

var errOverridden = errors.New("an inline patch, a JSON patch or a transformer sets it")

// A spot is one value of a definition, written or yet to be.
type spot struct {
	file      *sourceFile
	ref       finding.Ref
	line      int
	container kube.Container // as this definition has it
	section   section
	resource  string
}

// spotOf finds the definition that has the last word on a value.
func (m *match) spotOf(d *decision, s section) (spot, error) {
	if m.baseErr != nil {
		return spot{}, m.baseErr
	}
	at := func(in definition) spot {
		return spot{in.file, in.Ref, in.Position.Line, *in.Pods.Template(m.template.Path).Container(d.container.Name), s, string(d.resource)}
	}
	var declarers, setters []definition
	for _, in := range append([]definition{m.base}, m.patches...) {
		if c := in.Pods.Template(m.template.Path).Container(d.container.Name); c != nil {
			if declarers = append(declarers, in); s.of(c).Text(d.resource) != "" {
				setters = append(setters, in)
			}
		}
	}
	built, isSet := s.of(d.container).Get(d.resource)
	if !isSet && len(setters) == 0 && len(declarers) > 0 {
		return at(declarers[0]), nil
	}
	if len(setters) > 1 && setters[0] == m.base {
		setters = setters[1:] // any patch outranks it
	}
	setters = slices.DeleteFunc(setters, func(in definition) bool {
		written, _ := s.of(in.Pods.Template(m.template.Path).Container(d.container.Name)).Get(d.resource)
		return !isSet || written.Cmp(built) != 0
	})
	switch len(setters) {
	case 0:
		return spot{}, errOverridden
	case 1:
		return at(setters[0]), nil
	}
	return spot{}, fmt.Errorf("both %s and %s set it", setters[0].Position, setters[1].Position)
}

// editInPlace sets each new value in its file, or turns the decision into a skip.
func (p *planner) editInPlace(matches []*match) error {
	p.decideAll(matches)
	users := usersOf(matches)
	// Each round but the last takes a change back, or holds one short.
	for {
		files, err := draft(matches, users)
		if err != nil {
			return err
		}
		// A change that was given up may be the one that kept a pod Burstable.
		settled := true
		for _, m := range matches {
			settled = !p.keepBurstable(m) && settled
		}
		if settled {
			if settled, err = p.rehearse(matches, files); err != nil {
				return err
			}
		}
		if settled {
			return p.addEdits(files)
		}
		for _, file := range files {
			file.editor.Reset()
		}
	}
}

// usersOf lists the live workloads that are built from each spot, also those that want no change.
func usersOf(matches []*match) map[spot][]string {
	users := map[spot][]string{}
	for _, m := range matches {
		for i := range m.template.Containers {
			for _, name := range kube.Resources {
				for _, s := range sections {
					if at, err := m.spotOf(&decision{container: &m.template.Containers[i], resource: name}, s); err == nil {
						users[at] = append(users[at], m.vpa.Target.String())
					}
				}
			}
		}
	}
	return users
}

// draft makes the changes in memory, and returns the files that they are in.
func draft(matches []*match, users map[spot][]string) ([]*sourceFile, error) {
	edited := map[*sourceFile]bool{}
	for _, m := range matches {
		for _, d := range m.changes() {
			spots, slots, err := m.slotsOf(d, users)
			if errors.Is(err, errFromChart) {
				d.giveUp(err.Error(), inValues)
				continue
			}
			if err != nil {
				d.giveUp(err.Error(), byHand)
				continue
			}
			for i, slot := range slots {
				slot.Set(d.value())
				edited[spots[i].file] = true
			}
		}
	}
	files := slices.SortedFunc(maps.Keys(edited), func(a, b *sourceFile) int { return strings.Compare(a.path, b.path) })
	for _, file := range files {
		var err error
		if file.draft, err = file.editor.Edited(); err != nil {
			return nil, finding.Errorf(finding.Position{File: file.path}, "%v", err).WithFix("reformat it, or use --patch; nothing was written")
		}
	}
	return files, nil
}

// slotsOf finds all of a decision's slots or none, so that a request never moves without its limit.
func (m *match) slotsOf(d *decision, users map[spot][]string) (spots []spot, slots []yamledit.Slot, err error) {
	for _, s := range d.sections() {
		at, err := m.spotOf(d, s)
		if err != nil {
			return nil, nil, err
		}
		if len(users[at]) > 1 {
			return nil, nil, fmt.Errorf("%s:%d is the source of %d live workloads: %s", at.file.path, at.line, len(users[at]), listed(users[at]))
		}
		path := append(strings.Split(m.template.Path, "."), "spec", "containers", at.container.Name, "resources", string(s), at.resource)
		slot, err := at.file.editor.Find(at.ref, at.line, path...)
		if err != nil {
			return nil, nil, err
		}
		spots, slots = append(spots, at), append(slots, slot)
	}
	return spots, slots, d.checkDefinitions(spots)
}

// checkDefinitions keeps each edited definition valid by itself, for the overlays that do not patch it as this one does.
func (d *decision) checkDefinitions(spots []spot) error {
	for _, at := range spots {
		edited := at.container
		for _, other := range spots {
			if other.file == at.file && other.line == at.line {
				other.section.set(&edited, d.resource, d.value())
			}
		}
		if exceedsLimit(&edited, d.resource) {
			return fmt.Errorf("%s:%d would have a request above its own limit", at.file.path, at.line)
		}
	}
	return nil
}

// contains reports whether path is folder, or lies under it. A kustomization stands for its folder.
func contains(folder, path string) bool {
	if kustomize.IsFileName(folder) {
		folder = filepath.Dir(folder)
	}
	return source.Contains(folder, path)
}

func (p *planner) addEdits(files []*sourceFile) error {
	for _, file := range files {
		data, err := file.editor.Encode(file.draft)
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		p.plan.Edits = append(p.plan.Edits, Edit{Path: file.path, Before: string(file.editor.Text()), After: string(file.draft), old: file.data, data: data})
		if !slices.ContainsFunc(p.sources.paths, func(path string) bool { return contains(path, file.path) }) {
			p.plan.warn(finding.Finding{Position: finding.Position{File: file.path},
				Message: "this file is outside the paths given, and whatever else is built on it changes too", Fix: oneOverlay})
		}
	}
	return nil
}
