package locate

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/rightsize/probe"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A Scalar is a quantity in a file that may be a size. Only a build can tell.
type Scalar struct {
	change.Address
	Resource corev1.ResourceName
	Value    string
}

// keyedQuantity matches in YAML, JSON, a file of variables and a template alike: a key, its closing quote if any,
// an anchor, the value's opening quote if any, and the value.
var keyedQuantity = regexp.MustCompile(`(?m)([\w./-]+)("?)'?[ \t]*(?::[=-]?|=)[ \t]*(?:&\S+[ \t]+)?(["']?)` +
	`(\d[\d.]*(?:m|[kKMGT]i?)?)["']?[ \t]*(?:\r?$|[,}\]]|#)`)

func scalarsIn(file string, text []byte) (all []Scalar) {
	line, counted := 1, 0
	for _, at := range keyedQuantity.FindAllSubmatchIndex(text, -1) {
		key, value := strings.ToLower(string(text[at[2]:at[3]])), string(text[at[8]:at[9]])
		line, counted = line+bytes.Count(text[counted:at[8]], []byte("\n")), at[8]
		s := Scalar{Value: value}
		// In JSON, what replaces a bare number needs quotes.
		s.Position, s.Span = finding.Position{File: file, Line: line},
			change.Span{Start: at[8], End: at[9], Quoted: at[4] < at[5] && at[6] == at[7]}
		switch unit := strings.TrimLeft(value, "0123456789."); {
		case unit == "m", unit == "" && (strings.Contains(key, "cpu") || key == "value"):
			s.Resource = corev1.ResourceCPU
		case unit != "", strings.Contains(key, "mem"):
			s.Resource = corev1.ResourceMemory
		default:
			continue
		}
		all = append(all, s)
	}
	return all
}

var encrypted = regexp.MustCompile(regexp.QuoteMeta(source.SOPSPrefix) + `|(?m)^kind: Secret\b`)

// Scalars returns those of a file that may be edited. A chart's templates, and the charts within it, may not.
func (l *Locator) Scalars(file string) []Scalar {
	text, err := l.files.Text(file)
	if err != nil || encrypted.Match(text) || bytes.IndexByte(text, 0) >= 0 {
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
	return scalars
}

func isChart(folder string) bool { return (&source.Disk{}).Has(filepath.Join(folder, helm.ChartFile)) }

// At returns the location of a scalar that a figure was seen to come from. It is nil for the defaults of the chart
// that defines the workload, and of one that kustomize may have downloaded.
// Those of a chart that wraps or deploys another are the team's own.
func (l *Locator) At(s Scalar, f Figure, path probe.Path) *Location {
	folder := filepath.Dir(l.files.Canonical(s.File))
	makes := func(o *kube.Object) bool {
		return o.IsFromChart() && source.Contains(filepath.Join(folder, "templates"), o.Written().Position.File)
	}
	if filepath.Base(s.File) == "values.yaml" && isChart(folder) && !slices.ContainsFunc(f.Deployers(), makes) {
		text, _ := l.files.Text(filepath.Join(folder, helm.ChartFile)) // helm has read it
		chart, _ := yaml.ParseOne("", text)
		wraps := f.IsFromChart() && yaml.Text(chart, "name") == f.Origin.Chart.Name && yaml.Get(chart, "dependencies") != nil
		if !wraps || makes(f.Object) || isKustomized(f.Object) {
			return nil
		}
	}
	return l.intern(&Location{Address: s.Address, ValueLine: s.Line, ValuesPath: path}, s.File, fmt.Sprint(s.Span))
}
