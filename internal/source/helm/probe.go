package helm

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// A template may cut, hash or compare a value that only the cluster knows, and so hide where it ends up.
// So such a release is rendered with several stand-ins, and only what all of them agree on is believed.

// A standIn replaces each Unknown. whole is JSON, for an Unknown that is all of a value. part is for one inside a text.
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
	texts := append(slices.Clone(c.values), []byte(strings.Join(c.flags, "\n")))
	for _, match := range wholeUnknown.FindAllSubmatch(bytes.Join(texts, []byte("\n")), -1) {
		keys = append(keys, string(match[1]))
	}
	if len(keys) == 0 {
		return all
	}
	all = append(all,
		standIn{whole: "true", part: source.Unknown},
		standIn{whole: "false", part: otherUnknown},
		standIn{whole: "2", part: source.Unknown})
	// Also try the words that templates compare those keys with, as in: eq .Values.mode "ha".
	comparison := regexp.MustCompile(`\b(?:eq|ne) [^"}]*\.(?:` + strings.Join(keys, "|") + `)\b[^"}]*"([\w.-]+)"`)
	literals := map[string]bool{}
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
	c.Name = strings.ReplaceAll(c.Name, source.Unknown, s.part)
	c.flags = slices.Clone(c.flags)
	c.values = slices.Clone(c.values)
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

// atLaterRevision edits the templates, as helm template has no flag for that. Its digest differs even if no template
// does, so that the first render's cache entry cannot hide a random name.
func (c call) atLaterRevision() call {
	files := source.Files{}
	for name, data := range c.chart.files {
		if strings.Contains(name, "templates/") {
			data = revision.ReplaceAll(data, []byte("2"))
		}
		files[name] = data
	}
	c.chart = &bundle{files: files, digest: cache.Key("later", digestOf(files))}
	return c
}

// differences has what the renders with different stand-ins disagree on.
type differences struct {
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

// probe returns the render, and where its variants differ from it.
func (c call) probe() ([]*manifest.Document, differences, error) {
	first, err := c.documents()
	_, refused := errors.AsType[helmError](err)
	if err != nil && (!refused || !c.hasUnknowns()) {
		return nil, differences{}, c.explain(err)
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
		return nil, differences{}, c.explain(err)
	}
	d := differences{workloads: map[workload]bool{}, resources: map[container]bool{}}
	for _, other := range renders[1:] {
		d.compare(workloadsOf(renders[0]), workloadsOf(other))
	}
	return c.asUpgraded(renders[0]), d, nil
}

// asUpgraded lays an upgrade's objects over those of the first install, since a cluster mostly has a running release.
func (c call) asUpgraded(installed []*manifest.Document) []*manifest.Document {
	asks, _ := source.Once(c.run, "upgrades "+c.chart.digest, func() (bool, error) {
		return slices.ContainsFunc(Parts(c.chart.files), func(part Part) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(part.Files)), asksForUpgrade.Match)
		}), nil
	})
	if !asks || !c.Upgraded {
		return installed
	}
	c.flags = append(slices.Clone(c.flags), "--is-upgrade")
	upgraded, _ := c.documents() // many charts then fail for want of a password that only the cluster has
	isUpgraded := map[kube.Key]bool{}
	for _, o := range manifest.Objects(upgraded) {
		isUpgraded[o.Key("")] = true
	}
	return append(slices.DeleteFunc(installed, func(d *manifest.Document) bool {
		return len(d.Items) == 1 && isUpgraded[d.Items[0].Key("")]
	}), upgraded...)
}

var asksForUpgrade = regexp.MustCompile(`\.Release\.Is(Upgrade|Install)`)

func workloadsOf(documents []*manifest.Document) map[workload]*kube.Object {
	all := map[workload]*kube.Object{}
	for _, o := range manifest.Objects(documents) {
		_, builtin := kube.BuiltinKind(o.GroupKind())
		if builtin && o.WhyIneligible(nil) == "" || !builtin && o.Pods != nil && len(o.Pods.Containers()) > 0 {
			all[workload{o.Kind, o.Name}] = o
		}
	}
	return all
}

func (d differences) compare(first, other map[workload]*kube.Object) {
	// A workload with an Unknown in its name is reported elsewhere. The other render has it under another name, so
	// new names of its kind are not differences.
	renamed := map[string]bool{}
	for w, o := range first {
		switch twin := other[w]; {
		case source.IsUnknown(w.name):
			renamed[w.kind] = true
		case twin == nil, twin.Namespace != o.Namespace && !source.IsUnknown(o.Namespace):
			d.workloads[w] = true
		default:
			for _, c := range o.Pods.Containers() {
				differs := func(t *kube.Container) bool { return t.Name == c.Name && *t != *c }
				if slices.ContainsFunc(twin.Pods.Containers(), differs) {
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

func (d differences) findings() finding.List {
	var names []string
	for w := range d.workloads {
		names = append(names, w.kind+" "+w.name)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return finding.List{checks.UnseenWorkloads.Finding(finding.Position{}, source.FixCommitValue,
		"a value that only the cluster knows decides which workloads it makes, so these are not seen: %.300s",
		strings.Join(names, ", "))}
}

// applyTo removes the workloads that differ from a render, and makes the resources that differ Unknown.
func (d differences) applyTo(documents []*manifest.Document) {
	differs := func(item *manifest.Item) bool { return d.workloads[workload{item.Kind, item.Name}] }
	for _, document := range documents {
		document.Items = slices.DeleteFunc(document.Items, differs)
	}
	for w, o := range workloadsOf(documents) {
		for _, c := range o.Pods.Containers() {
			if d.resources[container{w, c.Name}] {
				c.Requests = kube.Amounts{CPU: source.Unknown, Memory: source.Unknown}
			}
		}
	}
}
