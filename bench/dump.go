package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testdump"
)

// bulkyPod has as many managed fields as make it about 50 kB of JSON.
const bulkyPod = `apiVersion: v1
kind: Pod
metadata:
  name: service-%[1]d-abc-%[2]d
  namespace: fleet
  labels: {app: service-%[1]d, pod-template-hash: abc}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: service-%[1]d-abc, controller: true}]
  managedFields: [{manager: kubelet, fieldsV1: {%[3]s}}]
spec: {containers: [{name: app, resources: {requests: {cpu: 100m, memory: 128Mi}}}]}
status: {phase: Running}
`

// dumps reads lists as kubectl writes them, with ten pods for each workload, and then imports VPAs.
func (b *bench) dumps() {
	reading := func(workloads int) func() sample {
		file := must(os.CreateTemp(b.folder, "dump-"))
		out, comma := bufio.NewWriter(file), ""
		var fields []string
		for i := range 232 {
			fields = append(fields, fmt.Sprintf(`'k:{"name":"VARIABLE_%d"}': {.: {}, "f:name": {}, "f:value": {}}`, i))
		}
		pod := indentedJSON(fmt.Sprintf(bulkyPod, 7001, 7002, strings.Join(fields, ", ")))
		must(out.WriteString(`{"apiVersion": "v1", "items": [`))
		for i := range workloads {
			for document := range strings.SplitSeq(strings.TrimPrefix(running(i), "---\n"), "---\n") {
				must(out.WriteString(comma + indentedJSON(document)))
				comma = ",\n"
			}
			for n := range 10 {
				must(strings.NewReplacer("7001", fmt.Sprint(i), "7002", fmt.Sprint(n)).WriteString(out, comma+pod))
			}
		}
		must(out.WriteString(`], "kind": "List"}`))
		check(out.Flush())
		printAlone(fmt.Sprintf("a dump of %d pods", 10*workloads), megabytes(must(file.Stat()).Size()/1e6))
		check(file.Close())
		return func() sample {
			return b.run("", `"container": "app"`, workloads, b.vpactl, "report", "--from", file.Name(), "-o", "json",
				"--as-of", testdump.Date)
		}
	}
	compare(2, reading(2000), reading(200)).printTimeAndMemory("report on the larger, against the smaller")
	compare(5, b.importing(1000), b.importing(100)).printTime("import 1,000 VPAs from one file, against a tenth")
}

func indentedJSON(document string) string {
	var text bytes.Buffer
	check(json.Indent(&text, must(yaml.YAMLToJSON([]byte(document))), "        ", "    "))
	return text.String()
}

func (b *bench) importing(size int) func() sample {
	var text strings.Builder
	for i := range size {
		name := fmt.Sprint("service-", i)
		text.WriteString("---\n" + testcluster.Deployment(name) + "\n---\n" +
			testcluster.HandWrittenVPA(name, name, "Off") + "\n")
	}
	return func() sample {
		top := b.newCheckout()
		writeFile(filepath.Join(top, "all.yaml"), text.String())
		result := b.run("", "kind", 0, b.vpagen, "import", top, "--write")
		if countIn(filepath.Join(top, "all.yaml"), aVPA) > 0 {
			check(errors.New("the import has left a VPA"))
		}
		return result
	}
}
