// Package fields holds the builders' lists of fields against the hosts' own CRDs and types.
package fields

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

// definitions has the CRDs of each host's module, at the newest release.
var definitions = map[string]string{
	"github.com/fluxcd/source-controller@v1.10.3":            "config/crd/bases/*.yaml",
	"github.com/fluxcd/kustomize-controller@v1.10.3":         "config/crd/bases/*.yaml",
	"github.com/fluxcd/helm-controller@v1.7.3":               "config/crd/bases/*.yaml",
	"github.com/controlplaneio-fluxcd/flux-operator@v0.59.0": "config/crd/bases/*.yaml",
	"github.com/argoproj/argo-cd/v3@v3.6.7":                  "manifests/crds/application*-crd.yaml",
}

// These modules have no CRD.
const (
	sourceWatcher = "github.com/fluxcd/source-watcher/api/v2@v2.3.1"
	helmfile      = "github.com/helmfile/helmfile@v1.8.0"
)

// A shape has the fields of a map, or of the maps in a list.
type shape map[string]shape

func TestEveryFieldIsAccountedFor(t *testing.T) {
	if testing.Short() {
		t.Skip("it downloads the hosts' source")
	}
	shapes := map[schema.GroupKind]shape{}
	for module, pattern := range definitions {
		files, _ := filepath.Glob(filepath.Join(download(t, module), pattern))
		for _, file := range files {
			root, err := yaml.ParseOne(file, []byte(testtools.ReadFile(t, file)))
			if err != nil {
				t.Fatal(err)
			}
			spec := yaml.Get(root, "spec")
			kind := schema.GroupKind{Group: yaml.Text(spec, "group"), Kind: yaml.Text(spec, "names", "kind")}
			newest := yaml.Elements(spec, "versions")[0]
			shapes[kind] = shapeOf(yaml.Get(newest, "schema", "openAPIV3Schema", "properties", "spec"))
		}
	}
	generator := schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	shapes[generator] = structsIn(t, download(t, sourceWatcher), "v1beta1").shapeOf("ArtifactGeneratorSpec", "json")
	state := structsIn(t, download(t, helmfile), "pkg/state")
	shapes[kube.HelmfileReleaseKind] = state.shapeOf("ReleaseSpec", "yaml")
	maps.Copy(shapes[kube.HelmfileReleaseKind], state.shapeOf("HelmSpec", "yaml"))

	for _, ledger := range builders.Ledgers {
		for kind, of := range ledger {
			if len(shapes[kind]) == 0 {
				t.Errorf("no host has the kind %s", kind)
			}
			compare(t, kind.Kind, of, shapes[kind])
		}
	}
}

// whole has the followed fields that a builder takes with all that is in them.
var whole = []string{"spec", "inherit", "setTemplate", "missingFileHandlerConfig"}

func compare(t *testing.T, path string, of fields.Of, host shape) {
	listed := strings.Fields(strings.Join([]string{of.Followed, of.Inert, of.Unsupported, of.Refused}, " "))
	listed = slices.Sorted(slices.Values(slices.AppendSeq(listed, maps.Keys(of.Parts))))
	for i, name := range listed {
		switch inner, found := host[name]; {
		case i > 0 && listed[i-1] == name:
			t.Errorf("%s.%s is listed twice", path, name)
		case found == fields.Has(of.Former, name):
			t.Errorf("%s.%s: the host has it: %t, and it is listed as former: %[3]t", path, name, found)
		case fields.Has(of.Followed, name) && len(inner) > 0 && !slices.Contains(whole, name):
			t.Errorf("%s.%s is followed as a whole, which would hide a new field in it", path, name)
		}
	}
	for name, inner := range host {
		if !slices.Contains(listed, name) {
			t.Errorf("%s.%s is not accounted for", path, name)
		}
		// A CRD leaves open the generators that nest deepest.
		if part, isPart := of.Parts[name]; isPart && (len(inner) > 0 || name != "matrix" && name != "merge") {
			compare(t, path+"."+name, part, inner)
		}
	}
}

func shapeOf(schema *yaml.Node) shape {
	if items := yaml.Get(schema, "items"); items != nil {
		schema = items
	}
	s := shape{}
	for name, inner := range yaml.Pairs(yaml.Get(schema, "properties")) {
		s[name.Value] = shapeOf(inner)
	}
	return s
}

// download returns a module's folder. Nothing is compiled, but go fetches a module only if it is as new as that asks.
func download(t *testing.T, module string) string {
	cmd := exec.Command("go", "mod", "download", "-json", module)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GOTOOLCHAIN=go1.27.3")
	var found struct{ Dir string }
	if err := json.Unmarshal([]byte(testtools.MustRun(t, cmd)), &found); err != nil {
		t.Fatal(err)
	}
	return found.Dir
}

// structs are those of a Go package, by name.
type structs map[string]*ast.StructType

func structsIn(t *testing.T, module, folder string) structs {
	all := structs{}
	files, _ := filepath.Glob(filepath.Join(module, folder, "*.go"))
	for _, file := range files {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(parsed) {
			if spec, isType := n.(*ast.TypeSpec); isType {
				all[spec.Name.Name], _ = spec.Type.(*ast.StructType)
			}
		}
	}
	return all
}

func (all structs) shapeOf(name, tag string) shape {
	s := shape{}
	if all[name] == nil {
		return s
	}
	for _, field := range all[name].Fields.List {
		if field.Tag == nil {
			continue
		}
		key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get(tag), ",")
		for n := range ast.Preorder(field.Type) {
			if element, isName := n.(*ast.Ident); isName && key != "-" {
				s[key] = all.shapeOf(element.Name, tag)
			}
		}
	}
	return s
}
