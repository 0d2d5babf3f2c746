package fleet

import (
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

var deployerInChart = regexp.MustCompile(`kind: *["']?Application(Set)?\b|kustomize\.toolkit\.fluxcd\.io/v|repoURL:`)

// chartEntries returns each chart that may make deployers, once for each file of values that it has beside its own.
func (s *scan) chartEntries() (entries []*entry) {
	for _, folder := range slices.Sorted(maps.Keys(s.charts)) {
		var text []byte
		for _, file := range s.charts[folder] {
			if isBelow(filepath.Join(folder, "templates"), file) || file == filepath.Join(folder, "values.yaml") {
				data, _ := s.disk.ReadFile(file) // building it will say what is wrong
				text = append(append(text, '\n'), data...)
			}
		}
		if !deployerInChart.Match(text) {
			continue
		}
		chartFile, before := filepath.Join(folder, helm.ChartFile), len(entries)
		for _, file := range s.charts[folder] {
			if name := s.environmentOf(folder, file, text); name != "" {
				e := s.newEntry(folder, []string{chartFile, file}, holdsArgoCD)
				e.name = append(e.name, name)
				e.cluster.Values = []string{relative(file)}
				e.isChart = true
				entries = append(entries, e)
			}
		}
		if len(entries) == before {
			e := s.newEntry(folder, []string{chartFile}, holdsArgoCD)
			e.isChart, entries = true, append(entries, e)
		}
	}
	return entries
}

var (
	// chartsOwn matches the files to which Helm and its test tools give a meaning.
	chartsOwn  = regexp.MustCompile(`^((templates|charts|crds|ci|tests)/.*|(Chart|values|requirements)\.yaml)$`)
	wordValues = regexp.MustCompile(`(^|[./_-])values($|[./_-])`)
)

// environmentOf returns what a file of values is named for, or "" if the chart reads none of the file's keys.
func (s *scan) environmentOf(folder, file string, chartText []byte) string {
	name := filepath.ToSlash(strings.TrimPrefix(file, folder+string(filepath.Separator)))
	if chartsOwn.MatchString(name) || !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
		return ""
	}
	data, _ := s.disk.ReadFile(file)
	values, _ := helm.ParseValues(data)
	for key := range yaml.Pairs(values) {
		if bytes.Contains(chartText, []byte(".Values."+key.Value)) ||
			bytes.Contains(chartText, []byte("\n"+key.Value+":")) {
			return environmentName(name)
		}
	}
	return ""
}

func environmentName(valuesFile string) string {
	name := wordValues.ReplaceAllString(strings.TrimSuffix(valuesFile, filepath.Ext(valuesFile)), "/")
	return filepath.Base("values/" + strings.Trim(name, "/"))
}
