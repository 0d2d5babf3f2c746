package locate

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A Scalar is a quantity in a file that may be a size, or a scaler's target. Only a build can tell.
type Scalar struct {
	*Location
	// Resource is empty if it is no size.
	Resource    corev1.ResourceName
	Value       string
	MayBeTarget bool
}

// keyedQuantity matches in YAML, JSON, a file of variables and a template alike: a key and its closing quote, or the
// end of a template's action; an anchor; the value's opening quote; and the value.
var keyedQuantity = regexp.MustCompile(`(?m)(?:([\w./-]+)("?)'?[ \t]*(?::[=-]?|=)|\}\})[ \t]*(?:&\S+[ \t]+)?` +
	`(["']?)(\.?\d[\d.]*(?:m|[kKMGT]i?)?)["']?[ \t]*(?:\r?$|[,}\]#]|\\n|\{\{)`)

func scalarsIn(file string, text []byte) (all []Scalar) {
	line, counted := 1, 0
	for _, at := range keyedQuantity.FindAllSubmatchIndex(text, -1) {
		if at[2] < 0 { // a branch of a template goes by the key that starts its line
			at[2], at[3] = bytes.LastIndexByte(text[:at[0]], '\n')+1, at[0]
		}
		key, value := strings.ToLower(string(text[at[2]:at[3]])), string(text[at[8]:at[9]])
		line, counted = line+bytes.Count(text[counted:at[8]], []byte("\n")), at[8]
		if rest, _, _ := bytes.Cut(text[at[9]:], []byte("\n")); bytes.Contains(rest, []byte("kpt-set:")) {
			continue
		}
		s := Scalar{Location: &Location{ValueLine: line}, Value: value, MayBeTarget: probe.MayNameTarget(key)}
		// In JSON, what replaces a bare number needs quotes.
		s.Position = finding.Position{File: file, Line: line}
		s.Span = change.Span{Start: at[8], End: at[9], Quoted: at[4] < at[5] && at[6] == at[7]}
		switch unit := strings.TrimLeft(value, "0123456789."); {
		case unit == "m", unit == "" && (strings.Contains(key, "cpu") || key == "value" && len(value) < 7):
			s.Resource = corev1.ResourceCPU
		case unit != "", strings.Contains(key, "mem"), key == "value":
			s.Resource = corev1.ResourceMemory
		case !s.MayBeTarget:
			continue
		}
		all = append(all, s)
	}
	return all
}

// ofSOPS matches a file that SOPS has encrypted or signed, and would refuse after any edit.
var ofSOPS = regexp.MustCompile(regexp.QuoteMeta(source.SOPSPrefix) + `|(?s)\bsops"?\s*:.*\bmac"?\s*:`)

// Scalars returns those of a file that may be edited. A chart's templates, and the charts within it, may not.
func (l *Locator) Scalars(file string) []Scalar {
	text, err := l.files.Text(file)
	if err != nil || ofSOPS.Match(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil
	}
	scalars := scalarsIn(file, text)
	isChartsOwn := func(folder string) bool {
		name := filepath.Base(folder)
		return (name == "templates" || name == "charts" || name == "crds") && isChart(filepath.Dir(folder))
	}
	if len(scalars) == 0 || l.readOnly(file) != "" || slices.ContainsFunc(source.FoldersAbove(file), isChartsOwn) {
		return nil
	}
	start := 0
	for _, chunk := range yaml.Split(text) {
		end := start + len(chunk.Text)
		if isSecret(chunk.Text) {
			scalars = slices.DeleteFunc(scalars, func(s Scalar) bool {
				return start <= s.Span.Start && s.Span.Start < end
			})
		}
		start = end
	}
	return scalars
}

func isSecret(document []byte) bool {
	if !bytes.Contains(document, []byte(kube.SecretKind.Kind)) {
		return false
	}
	root, _ := yaml.ParseOne("", document) // a template is none
	isOne := func(n *yaml.Node) bool { return yaml.Text(n, "kind") == kube.SecretKind.Kind }
	return isOne(root) || slices.ContainsFunc(yaml.Elements(root, "items"), isOne)
}

func isChart(folder string) bool { return (&source.Disk{}).Has(filepath.Join(folder, helm.ChartFile)) }

// MayEdit reports whether a scalar that gives a workload a size is the place to change that.
func (l *Locator) MayEdit(scalar *Location, w *Workload) bool {
	return !l.isInSharedTemplate(scalar, w) && !l.isChartsDefault(scalar, w)
}

// isInSharedTemplate is true in the template of an ApplicationSet that makes several apps.
func (l *Locator) isInSharedTemplate(scalar *Location, w *Workload) bool {
	return slices.ContainsFunc(w.Deployers(), func(set *kube.Object) bool {
		if !l.makesSeveral(set) || l.files.Canonical(set.Written().Position.File) != l.files.Canonical(scalar.File) {
			return false
		}
		path := l.files.PathOf(scalar.Address).Path
		return slices.Contains(path, "template") || slices.Contains(path, "templatePatch") || path == nil
	})
}

// isChartsDefault is true for the values of the chart that defines a workload, or of one that kustomize may have
// downloaded. Those of a chart that wraps or deploys another are the team's own.
func (l *Locator) isChartsDefault(scalar *Location, w *Workload) bool {
	folder := filepath.Dir(l.files.Canonical(scalar.File))
	if filepath.Base(scalar.File) != "values.yaml" || !isChart(folder) {
		return false
	}
	isOfFolder := func(release *source.Release) bool {
		return release != nil && release.Folder != "" && l.files.Canonical(release.Folder) == folder
	}
	makes := func(o *kube.Object) bool {
		return o.IsFromChart() && source.Contains(filepath.Join(folder, "templates"), o.Written().Position.File)
	}
	wraps := isOfFolder(w.Release) && len(l.wrapper(w)) > 0 && !makes(w.Object)
	return !wraps && !isOfFolder(w.Parent) && !slices.ContainsFunc(w.Deployers(), makes)
}

// Beside returns where a figure would be in the block of a scalar that sets another of its container, or nil.
func (l *Locator) Beside(scalar *Location, other, f Figure) *Location {
	at := l.files.PathOf(scalar.Address)
	switch n := len(at.Path); {
	case n < 2 || at.Path[n-1] != string(other.Resource):
		return nil
	case at.Path[n-2] == string(other.Section):
		at.Path[n-2] = string(f.Section)
	case other.Section != f.Section:
		return nil
	}
	at.Path[len(at.Path)-1] = string(f.Resource)
	if found := l.check(l.internByAddress(&Location{Address: at})); found.IsNew {
		return found
	}
	return nil
}
