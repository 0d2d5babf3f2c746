package properties

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/fn/krm"
)

const (
	cleanConfig = `apiVersion: vpagen.dev/v1
kind: VPAProfiles
profiles:
  web:
    updatePolicy: {updateMode: "Off"}
    resourcePolicy:
      containerPolicies:
      - {containerName: "*", minAllowed: {cpu: 500m}, maxAllowed: {memory: 200%}}
`
	cleanWorkload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    vpagen.dev/profile: web
spec:
  template:
    spec:
      containers:
      - {name: app, resources: {requests: {memory: 1Gi}}}
`
	clean = cleanConfig + "---\n" + cleanWorkload
)

// readVPA reads YAML 1.1 with no coercion, as kubectl and the API server do.
func readVPA(t rapid.TB, output []byte) *vpav1.VerticalPodAutoscaler {
	var vpa vpav1.VerticalPodAutoscaler
	text, err := yaml.YAMLToJSONStrict(output)
	if err == nil {
		err = json.Unmarshal(text, &vpa)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return &vpa
}

func toUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

// listItem returns a document as an element of a YAML sequence.
func listItem(document string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
}

// savedForms returns the clean input as different editors and tools would save it.
func savedForms(t *testing.T) map[string]string {
	asJSON := func(document string) string {
		text, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	const service = "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: web\n"
	const list = "apiVersion: v1\nkind: List\nitems:\n"
	config, workload := asJSON(cleanConfig), asJSON(cleanWorkload)
	crlf := with("\n", "\r\n")
	live := strings.Replace(cleanWorkload, "web\nspec:",
		"web\n    kubectl.kubernetes.io/last-applied-configuration: |\n      "+workload+
			"\n  creationTimestamp: 2024-01-02T03:04:05Z\nstatus: {replicas: 1}\nspec:", 1)
	untyped := strings.TrimPrefix(cleanWorkload, "apiVersion: apps/v1\nkind: Deployment\n")
	return map[string]string{
		"BOM": "\uFEFF" + clean,
		"a BOM on each joined file": "\uFEFF" + cleanConfig + "\uFEFF---\n" + cleanWorkload +
			strings.Replace(service, "\n", "\n\uFEFF", 1),
		"CRLF":                    crlf,
		"CR":                      with("\n", "\r"),
		"UTF-16 from PowerShell":  toUTF16(binary.LittleEndian, "\uFEFF"+crlf),
		"UTF-16 big-endian":       toUTF16(binary.BigEndian, "\uFEFF"+clean),
		"concatenated JSON":       config + workload,
		"JSON with tabs and CRLF": strings.ReplaceAll(config+"\r\n"+workload, "{", "{\r\n\t"),
		"JSON array":              "[" + config + "," + workload + "]",
		"JSON between markers":    config + "\n---\n" + workload,
		"JSON List":               `{"apiVersion":"v1","items":[` + config + "," + workload + `],"kind":"List"}`,
		"List":                    list + listItem(cleanConfig) + listItem(cleanWorkload),
		"List in a List":          cleanConfig + "---\n" + list + listItem(list+listItem(cleanWorkload)),
		"typed list": cleanConfig + "---\napiVersion: apps/v1\nkind: DeploymentList\nitems:\n" +
			listItem(untyped),
		"kubectl get -o yaml": cleanConfig + "---\napiVersion: v1\nitems:\n" + listItem(live) +
			"kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		"anchors": with("  name: web\n", "  name: &name web\n", "profile: web", "profile: *name"),
		"merge keys": with("  annotations:\n    vpagen.dev/profile: web\n",
			"  labels: &common {a: b}\n  annotations:\n    <<: [*common, {vpagen.dev/profile: web}]\n"),
		"empty documents":       "---\n---\n" + with("---\n", "---\n\n---\nnull\n---\n") + "---\n",
		"comment-only document": "# Source: a.yaml\n---\n# Source: b.yaml\n---\n" + clean,
		"end markers":           with("---\n", "...\n---\n") + "...\n",
		"an end with no start":  with("---\n", "...\n"),
		"directive":             "%YAML 1.2\n---\n" + clean,
		"comment on a marker":   with("---\n", "--- # the workload\n"),
		"marker in a scalar": with("profile: web\n",
			"profile: web\n    note: |\n      ---\n      kind: Secret\n      ...\n"),
		"no final newline":  strings.TrimSpace(clean),
		"annotations: null": clean + service + "  annotations: null\n  labels:\n",
		"unquoted Off":      with(`"Off"`, "Off"),
		"Off as a boolean":  with(`"Off"`, "false"),
		"cpu: 0.5":          with("500m", "0.5"),
		"spaces around values": with(
			"profile: web", `profile: " web "`,
			"500m", `" 500m "`,
			"200%", `"200 % "`,
			`"Off"`, `" Off"`,
		),
	}
}

func TestInputAsPeopleSaveIt(t *testing.T) {
	want, _ := krm.Run([]byte(clean), krm.Options{OnlyVPAs: true})
	app := policyFor(&readVPA(t, want).Spec, "app")
	if app.MinAllowed.Cpu().String() != "500m" || app.MaxAllowed.Memory().String() != "2Gi" {
		t.Fatalf("the clean input gives:\n%s", want)
	}
	for name, input := range savedForms(t) {
		t.Run(name, func(t *testing.T) {
			got, result := krm.Run([]byte(input), krm.Options{OnlyVPAs: true})
			if diff := cmp.Diff(string(want), string(got)); diff != "" || input == clean || len(result.Findings) > 0 {
				t.Fatalf("findings: %v\n%s", result.Findings, diff)
			}
			// What is passed through can be read again, and still holds the workload.
			whole, _ := krm.Run([]byte(input), krm.Options{})
			again, result := krm.Run(append(whole, "---\n"+cleanConfig...), krm.Options{OnlyVPAs: true})
			if diff := cmp.Diff(string(want), string(again)); diff != "" {
				t.Fatalf("second run: %v\n%s\n%s", result.Findings, diff, whole)
			}
		})
	}
}
