package helm

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
)

// Part is a chart, or one that it depends on.
type Part struct {
	// Key leads to its values. A library's templates read those of the chart that uses it.
	Key []string
	// Files has its own, without those under charts.
	Files source.Files
}

// Parts returns a chart's dependencies, to any depth, and then the chart.
func Parts(chart source.Files) []Part { return partsOf(chart, nil) }

func partsOf(chart source.Files, key []string) (parts []Part) {
	own := source.Files{}
	below := map[string]source.Files{}
	for name, data := range chart {
		inCharts, isBelow := strings.CutPrefix(name, "charts/")
		switch folder, rest, inFolder := strings.Cut(inCharts, "/"); {
		case !isBelow:
			own[name] = data
		case inFolder && below[folder] == nil:
			below[folder] = source.Files{rest: data}
		case inFolder:
			below[folder][rest] = data
		case path.Ext(name) == ".tgz":
			below[folder], _ = unpack(name, data) // Helm has read it
		}
	}
	dependencies := readMetadata(chart, ChartFile, "requirements.yaml").Dependencies
	for _, folder := range slices.Sorted(maps.Keys(below)) {
		metadata := readMetadata(below[folder], ChartFile)
		switch {
		case len(key) >= maxDependencyDepth:
		case metadata.Type == "library":
			delete(below[folder], "values.yaml")
			parts = append(parts, partsOf(below[folder], key)...)
		default:
			for _, name := range namesOf(metadata.Name, dependencies) {
				parts = append(parts, partsOf(below[folder], append(slices.Clone(key), name))...)
			}
		}
	}
	return append(parts, Part{Key: key, Files: own})
}

// namesOf returns a dependency's aliases, or else its name.
func namesOf(chart string, dependencies []dependency) (names []string) {
	for _, d := range dependencies {
		if d.Name == chart {
			names = append(names, cmp.Or(d.Alias, d.Name))
		}
	}
	if len(names) == 0 {
		return []string{chart}
	}
	return names
}
