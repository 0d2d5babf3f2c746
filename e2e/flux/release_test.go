package flux

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestDrawnValuesMergeAsUnderFlux(t *testing.T) {
	helm := testtools.Need(t, "helm")
	compareDraws(t, 40, func(d drawn) ([]byte, error) {
		// The workload is named by all of its values, so any difference shows.
		d.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
		d.write("chart/values.yaml", d.encode(d.drawValues(2)))
		d.write("chart/templates/deployment.yaml",
			fmt.Sprintf(deployment, "v{{ toJson .Values | sha256sum | trunc 20 }}", "", "enabled", 100))
		var references []meta.ValuesReference
		data := object{"values.yaml": d.encode(d.drawValues(2)), "other": d.encode(d.drawValues(2))}
		for _, key := range some(d, 3, "", "other", "absent") {
			references = append(references,
				meta.ValuesReference{Kind: "ConfigMap", Name: "values", ValuesKey: key, Optional: d.IntN(8) > 0})
		}
		// These paths are in no file, since only later releases of the library let them outrank one.
		for i, path := range some(d, 2, "set", `with\.dot.inner`, "list[1].key") {
			key := fmt.Sprint("setting", i)
			data[key] = pick(d, "text", "5", "05", "1.5", "true", "null",
				`"5"`, "'quoted'", "{1,two}", `a\,b`, "", "a=b")
			references = append(references, meta.ValuesReference{
				Kind: "ConfigMap", Name: "values", ValuesKey: key, TargetPath: path, Literal: d.IntN(3) == 0,
			})
		}
		own := d.encode(d.drawValues(2))
		d.deploy("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", object{"spec": object{
			"chart": object{"spec": object{
				"chart": "chart", "sourceRef": object{"kind": "GitRepository", "name": "flux-system"},
			}},
			"valuesFrom": references, "values": json.RawMessage(own),
		}})
		cluster := d.clientWith(d.deploy("v1", "ConfigMap", "values", object{"data": data}))
		var values object
		d.check(json.Unmarshal([]byte(own), &values))
		merged, err := chartutil.ChartValuesFromReferences(d.Context(), logr.Discard(), cluster, "flux-system", values,
			references...)
		if err != nil {
			return nil, err
		}
		cmd := exec.Command(helm, "template", "web", filepath.Join(d.top, "chart"), "--values=-")
		cmd.Stdin = strings.NewReader(d.encode(merged))
		return cmd.Output()
	})
}

func (d drawn) drawValues(depth int) object {
	values := object{}
	for _, key := range some(d, 3, "a", "b", "c") {
		values[key] = pick[any](d, "text", "yes", 1, 1.5, 12345678901, true, nil, []any{1, "two"}, object{})
		if depth > 0 && d.IntN(2) == 0 {
			values[key] = d.drawValues(depth - 1)
		}
	}
	return values
}
