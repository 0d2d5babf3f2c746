package flux

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// An object is any of the test's.
type object = map[string]any

// A drawn is a checkout that a seed makes.
type drawn struct {
	*testing.T
	*rand.Rand
	top string
}

// compareDraws has a draw write a checkout and return what Flux deploys from it, and holds vpagen's expansion of its
// folder cluster against that. Where Flux fails, vpagen must fail too.
func compareDraws(t *testing.T, seeds int, draw func(drawn) (deployed []byte, err error)) {
	withVPAs := 0
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := drawn{t, rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()}
			d.write(".git/config", "")
			deployed, err := draw(d)
			ours := d.vpagen("", "render", "cluster", "--expand", "--offline")
			if err != nil {
				if ours.Status == 0 {
					t.Errorf("Flux fails with %v, and vpagen gives:\n%s\n%s", err, ours.Stdout, d.files())
				}
				return
			}
			theirs := d.vpagen(string(deployed))
			if ours.Status != theirs.Status || ours.Stdout != theirs.Stdout {
				t.Errorf("by expansion:\n%s%s\nfrom Flux:\n%s%s\n%s",
					ours.Stdout, ours.Stderr, theirs.Stdout, theirs.Stderr, d.files())
			}
			if strings.Contains(theirs.Stdout, "targetRef") {
				withVPAs++
			}
		})
	}
	if withVPAs < seeds/2 {
		t.Errorf("only %d of %d draws gave a VPA to compare", withVPAs, seeds)
	}
}

func (d drawn) vpagen(stdin string, args ...string) testtools.Outcome {
	config := filepath.Join(testtools.Root(), "e2e", "repository", "testdata", "config.yaml")
	cmd := exec.Command("vpagen", append(args, "--only-vpas", "--allow-empty", "--config", config)...)
	cmd.Dir, cmd.Stdin = d.top, strings.NewReader(stdin)
	cmd.Env = append(os.Environ(), "PATH="+testtools.Path(), "VPAGEN_CACHE_DIR="+d.TempDir())
	return testtools.Run(d, cmd)
}

func (d drawn) files() string {
	cmd := exec.Command("grep", "-r", "")
	cmd.Dir = d.top
	return testtools.MustRun(d, cmd)
}

func (d drawn) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d drawn) write(name, text string) { testtools.WriteFile(d, filepath.Join(d.top, name), text) }

func (d drawn) encode(value any) string {
	text, err := json.Marshal(value)
	d.check(err)
	return string(text) + "\n"
}

// deploy puts an object into the cluster's folder.
func (d drawn) deploy(apiVersion, kind, name string, fields object) object {
	fields["apiVersion"], fields["kind"] = apiVersion, kind
	fields["metadata"] = object{"name": name, "namespace": "flux-system"}
	d.write("cluster/"+kind+"-"+name+".yaml", d.encode(fields))
	return fields
}

func pick[T any](d drawn, choices ...T) T { return choices[d.IntN(len(choices))] }

// some returns up to so many choices, in any order.
func some[T any](d drawn, most int, choices ...T) []T {
	chosen := []T{}
	for _, i := range d.Perm(len(choices))[:d.IntN(most+1)] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}

// sometimes keeps each field half of the time.
func (d drawn) sometimes(fields object) object {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if d.IntN(2) == 0 {
			delete(fields, key)
		}
	}
	return fields
}
