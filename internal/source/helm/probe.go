package helm

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// A template may cut, hash or compare a value that only the cluster knows, and so hide where it ends up.
// So such a release is rendered with several stand-ins, and only what all of them agree on is believed.

// A standIn is put for each unknown value: whole, as JSON, where that is all of a value, and else part.
type standIn struct{ whole, part string }

const (
	otherUnknown = "clusteronly"
	// maxLiterals bounds the renders for the words that templates compare with.
	maxLiterals = 4
)

var wholeUnknown = regexp.MustCompile(`(?m)(\w+)("?: ?|=)(?:"` + source.Unknown + `"|` + source.Unknown + `$)`)

func (c call) hasUnknowns() bool {
	return source.IsUnknown(c.Name) || source.IsUnknown(c.flags...) ||
		slices.ContainsFunc(c.values, func(text []byte) bool { return bytes.Contains(text, []byte(source.Unknown)) })
}

func (c call) standIns() []standIn {
	all := []standIn{{strconv.Quote(otherUnknown), otherUnknown}}
	var keys []string
	for _, match := range wholeUnknown.FindAllSubmatch(bytes.Join(append(slices.Clone(c.values), []byte(strings.Join(c.flags, "\n"))), []byte("\n")), -1) {
		keys = append(keys, string(match[1]))
	}
	if len(keys) == 0 {
		return all
	}
	all = append(all, standIn{"true", source.Unknown}, standIn{"false", otherUnknown}, standIn{"2", source.Unknown})
	comparison, literals := regexp.MustCompile(`\b(?:eq|ne) [^"}]*\.(?:`+strings.Join(keys, "|")+`)\b[^"}]*"([\w.-]+)"`), map[string]bool{}
	for _, data := range c.chart.files {
		for _, match := range comparison.FindAllSubmatch(data, -1) {
			literals[string(match[1])] = true
		}
	}
	for _, literal := range slices.Sorted(maps.Keys(literals))[:min(len(literals), maxLiterals)] {
		all = append(all, standIn{strconv.Quote(literal), source.Unknown})
	}
	return all
}

func (c call) with(s standIn) call {
	replace := func(text, whole string) string {
		return strings.ReplaceAll(wholeUnknown.ReplaceAllString(text, "${1}${2}"+whole), source.Unknown, s.part)
	}
	c.Name, c.flags, c.values = strings.ReplaceAll(c.Name, source.Unknown, s.part), slices.Clone(c.flags), slices.Clone(c.values)
	for i, flag := range c.flags {
		c.flags[i] = replace(flag, strings.Trim(s.whole, `"`))
	}
	for i, text := range c.values {
		c.values[i] = []byte(replace(string(text), s.whole))
	}
	return c
}

// variants returns the other calls that a render must agree with.
func (c call) variants(render []*manifest.Document) (all []call) {
	if c.hasUnknowns() {
		for _, s := range c.standIns() {
			all = append(all, c.with(s))
		}
	}
	// A Job cannot be changed, so charts give it a new name on each upgrade: a random one, or the revision's.
	for w := range workloadsOf(render) {
		if w.kind == "Job" && c.InExpansion {
			return append(all, c.atLaterRevision())
		}
	}
	return all
}

var revision = regexp.MustCompile(`[$\w.]*\.Release\.Revision\b`)

// atLaterRevision edits the templates, as helm template has no flag for that. It is never the first render's cache entry.
func (c call) atLaterRevision() call {
	files := source.Files{}
	for name, data := range c.chart.files {
		if files[name] = data; strings.Contains(name, "templates/") {
			files[name] = revision.ReplaceAll(data, []byte("2"))
		}
	}
	c.chart = &bundle{files: files, digest: hashOf("later", digestOf(files))}
	return c
}

// doubts has what the stand-ins disagree on.
type doubts struct {
	// workloads are those that some renders lack, and resources the containers whose resources differ.
	workloads map[workload]bool
	resources map[container]bool
}

// A workload has no namespace, since a post-renderer may yet change that.
type workload struct{ kind, name string }

type container struct {
	workload
	name string
}

// probe returns the render, and what is in doubt of it.
func (c call) probe() ([]*manifest.Document, doubts, error) {
	first, err := c.documents()
	if _, refused := errors.AsType[failure](err); err != nil && (!refused || !c.hasUnknowns()) {
		return nil, doubts{}, c.explain(err)
	}
	var renders [][]*manifest.Document
	if err == nil {
		renders = append(renders, first)
	}
	for _, variant := range c.variants(first) {
		if other, err := variant.documents(); err == nil {
			renders = append(renders, other)
		}
	}
	if err != nil && len(renders) < 2 {
		c.Incomplete = c.Incomplete || len(renders) == 1
		return nil, doubts{}, c.explain(err)
	}
	d := doubts{map[workload]bool{}, map[container]bool{}}
	for _, other := range renders[1:] {
		d.compare(workloadsOf(renders[0]), workloadsOf(other))
	}
	return renders[0], d, nil
}

func workloadsOf(documents []*manifest.Document) map[workload]*kube.Object {
	all := map[workload]*kube.Object{}
	for _, o := range manifest.Objects(documents) {
		_, builtin := kube.BuiltinKind(o.GroupKind())
		if builtin && o.Ineligible(nil) == "" || !builtin && o.Pods != nil && len(o.Pods.Containers()) > 0 {
			all[workload{o.Kind, o.Name}] = o
		}
	}
	return all
}

func (d doubts) compare(first, other map[workload]*kube.Object) {
	// One with an Unknown in its name speaks for itself, and for what the other render calls it.
	renamed := map[string]bool{}
	for w, o := range first {
		switch twin := other[w]; {
		case source.IsUnknown(w.name):
			renamed[w.kind] = true
		case twin == nil, twin.Namespace != o.Namespace && !source.IsUnknown(o.Namespace):
			d.workloads[w] = true
		default:
			for _, c := range o.Pods.Containers() {
				if slices.ContainsFunc(twin.Pods.Containers(), func(t *kube.Container) bool { return t.Name == c.Name && *t != *c }) {
					d.resources[container{w, c.Name}] = true
				}
			}
		}
	}
	for w := range other {
		if first[w] == nil && !renamed[w.kind] {
			d.workloads[w] = true
		}
	}
}

func (d doubts) findings() finding.List {
	var names []string
	for w := range d.workloads {
		names = append(names, w.kind+" "+w.name)
	}
	if slices.Sort(names); len(names) == 0 {
		return nil
	}
	return finding.List{checks.UnseenWorkloads.Finding(finding.Position{}, source.CommitTheValue,
		"a value that only the cluster knows decides which workloads it makes, so these are not seen: %.300s", strings.Join(names, ", "))}
}

// settle takes the workloads that are in doubt out of a render, and makes such resources Unknown.
func (d doubts) settle(documents []*manifest.Document) {
	for _, document := range documents {
		document.Items = slices.DeleteFunc(document.Items, func(item *manifest.Item) bool { return d.workloads[workload{item.Kind, item.Name}] })
	}
	for w, o := range workloadsOf(documents) {
		for _, c := range o.Pods.Containers() {
			if d.resources[container{w, c.Name}] {
				c.Requests = kube.Amounts{CPU: source.Unknown, Memory: source.Unknown}
			}
		}
	}
}
