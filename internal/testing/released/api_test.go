package released

import (
	"bytes"
	"compress/gzip"
	"errors"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const module = "github.com/vpagen/vpagen"

// findings is internal, but package fn exports aliases of its types, and apidiff does not follow an alias into
// another package.
const findings = module + "/internal/finding"

var publicFindingTypes = []string{"Finding", "Position", "Ref", "Severity"}

func TestGoAPIIsCompatible(t *testing.T) {
	current := loadAPI(t)
	if Pinning() {
		writeAPI(t, current)
	}
	for _, old := range readAPI(t) {
		i := slices.IndexFunc(current, func(p *types.Package) bool { return p.Path() == old.Path() })
		if i < 0 {
			t.Errorf("package %s is gone", old.Path())
			continue
		}
		for _, change := range apidiff.Changes(old, current[i]).Changes {
			// A message starts with what changed, as in "(*Finding).Text: removed".
			name := strings.FieldsFunc(change.Message, func(r rune) bool { return strings.ContainsRune("(*).:", r) })[0]
			if !change.Compatible && (old.Path() != findings || slices.Contains(publicFindingTypes, name)) {
				t.Errorf("%s: %s", old.Path(), change.Message)
			}
		}
	}
}

func loadAPI(t *testing.T) (api []*types.Package) {
	t.Helper()
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: testtools.Root()}
	loaded, err := packages.Load(config, "./applier/...", "./fn/...", "./profiles/...", "./report/...", findings)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	for _, p := range loaded {
		if p.PkgPath == findings || !strings.Contains(p.PkgPath, "/internal/") {
			api = append(api, p.Types)
		}
	}
	return api
}

// writeAPI passes no file set, so that no path of this checkout is recorded.
func writeAPI(t *testing.T, api []*types.Package) {
	t.Helper()
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(gcexportdata.WriteBundle(zipper, nil, api), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	testtools.WriteFile(t, path("api.gz"), packed.String())
}

func readAPI(t *testing.T) []*types.Package {
	t.Helper()
	file, err := os.Open(path("api.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipper, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	api, err := gcexportdata.ReadBundle(unzipper, token.NewFileSet(), map[string]*types.Package{})
	if err != nil || len(api) == 0 {
		t.Fatalf("%d packages are pinned: %v", len(api), err)
	}
	return api
}
