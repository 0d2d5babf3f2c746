package locate

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/yaml"
)

// TargetLayers returns where the target of a scaler's metric can override its value, the nearest first: among the
// values of its chart, if a path there sets it, and else in a new patch. The scaler is given as a workload.
func (l *Locator) TargetLayers(scaler *Workload, metric kube.Metric, path probe.Path) (all []*Location) {
	inPatch := Location{IsNew: true, Address: change.Address{Path: metric.Path}, Override: &Override{Metric: &metric}}
	if path != nil {
		if chosen, _ := l.choose(scaler, path); chosen != nil {
			found := &Location{Address: chosen.Below(path...), ValuesPath: path}
			all = append(all, l.check(l.internByAddress(found)))
		}
	}
	if scaler.Deployer != nil {
		field := valuesField(scaler)
		if path == nil || field == nil || path.HasIndex() {
			return all
		}
		inPatch.Override.Metric = nil
		inPatch.Path = slices.Concat(field, path)
		inPatch.ValuesPath = path
	}
	for _, list := range listsOf(scaler) {
		if found := l.inList(list, inPatch); found != nil {
			all = append(all, found)
		}
	}
	return all
}

// targetPatch returns the entry of a list of patches. It is a JSON patch, as a merge would replace all the metrics.
// Its test fails the build if they are ever reordered.
func targetPatch(o *Override, percent string) (*yaml.Node, error) {
	operation := func(name string, path []string, value *yaml.Node) *yaml.Node {
		n := yaml.Map()
		yaml.Set(n, "op", yaml.String(name))
		yaml.Set(n, "path", &yaml.Node{Kind: yaml.ScalarNode, Value: "/" + strings.Join(path, "/")})
		yaml.Set(n, "value", value)
		return n
	}
	var operations []*yaml.Node
	path := o.Metric.Path
	resource := yaml.String(string(o.Metric.Resource))
	value := yaml.Number(percent)
	switch path[1] {
	case "triggers":
		operations = append(operations, operation("test", append(path[:3:3], "type"), resource))
		value = yaml.String(percent)
	case "metrics":
		operations = append(operations, operation("test", append(path[:4:4], "name"), resource))
	}
	return entryFor(o.Target, yaml.Sequence(append(operations, operation("replace", path, value))...))
}
