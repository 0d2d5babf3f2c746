// Package proofs shows, with VPA's own recommender, updater and admission code and the real controllers,
// that the harm happens where a check warns of it, and no longer does after the fix that it prints.
package proofs

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A proof is the head of a file under testdata. The file's in.yaml is the input.
type proof struct {
	Check string `json:"check"`
	// Says is a part of the finding.
	Says string `json:"says"`
	// Look names the observations that show whether the harm happens. See observations.
	Look  string `json:"look"`
	Harm  string `json:"harm"`
	Fixes []fix  `json:"fixes"`
	// Stalls is true if the harm may hold the updater up, since the API server has it wait and ask again.
	Stalls bool `json:"stalls"`
	// Fitted turns the input into one with a built-in profile. Its Advice is a part of the finding, if there is one.
	Fitted *fix `json:"fitted"`

	name, input string
}

// A fix is one way to follow a finding's advice.
type fix struct {
	// Advice is a part of the finding's fix.
	Advice string `json:"advice"`
	// Replace has pairs of an old and a new text. Add is a further document, and Import runs vpagen import --write.
	Replace []string `json:"replace"`
	Add     string   `json:"add"`
	Import  bool     `json:"import"`
	// Look replaces the proof's.
	Look string `json:"look"`
	Then string `json:"then"`
}

func readProofs(t *testing.T) (proofs []proof) {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		archive := txtar.Parse([]byte(testtools.ReadFile(t, file)))
		p := proof{name: strings.TrimSuffix(filepath.Base(file), ".txtar"), input: string(archive.Files[0].Data)}
		if err := yaml.UnmarshalStrict(archive.Comment, &p); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		proofs = append(proofs, p)
	}
	return proofs
}

func TestEachCheckOfVPAsBehaviourHasAProof(t *testing.T) {
	// These checks are about the input alone, so there is no harm to show in a cluster.
	proven := []string{
		"misplaced-annotation", "unseen-workloads", "version-range", "cluster-value", "several-clusters",
		"suspended-deployer",
	}
	for _, p := range readProofs(t) {
		if len(p.Fixes) > 0 {
			proven = append(proven, p.Check)
		}
	}
	for _, check := range checks.All {
		if !slices.Contains(proven, check.Name) {
			t.Errorf("%s has no file under testdata", check.Name)
		}
	}
}

// An environment is a cluster in which pods run and VPA acts.
type environment struct {
	*testcluster.Cluster
	recommender, updater *testcluster.Loop
}

// newCluster starts a cluster in which pods run, without VPA's recommender and updater.
func newCluster(t *testing.T) *testcluster.Cluster {
	t.Helper()
	testtools.Need(t, "kube-controller-manager")
	definitions := testtools.ReadFile(t, "testdata/definitions.yaml")
	c := testcluster.Own(t, testcluster.Options{Webhook: true, Pods: true, Definitions: definitions})
	c.RunControllers(t, "deployment", "replicaset", "statefulset", "daemonset", "job",
		"disruption", "resourcequota", "horizontalpodautoscaling")
	c.RunPods(t)
	return c
}

// subtests runs tests concurrently. They mostly wait, so t.Parallel's limit of one for each core would be too low.
type subtests struct{ errgroup.Group }

func newSubtests() *subtests {
	g := &subtests{}
	g.SetLimit(24)
	return g
}

func (g *subtests) run(t *testing.T, name string, test func(*testing.T)) {
	g.Go(func() error {
		t.Run(name, test)
		return nil
	})
}

func (g *subtests) wait() { _ = g.Wait() } // each subtest reports its own failure

func TestProofs(t *testing.T) {
	c := newCluster(t)
	env := &environment{Cluster: c, recommender: c.Recommend(t, ""), updater: c.Update(t)}
	group := newSubtests()
	for _, p := range readProofs(t) {
		harm := func(t *testing.T) { p.showHarm(t, env) }
		if p.Stalls {
			defer t.Run(p.name+"/harm", harm) // all others share the updater
		} else {
			group.run(t, p.name+"/harm", harm)
		}
		if f := p.Fitted; f != nil {
			group.run(t, p.name+"/fitted", func(t *testing.T) {
				rendered, findings := render(t, f.apply(t, p.input), false)
				if p.hasFinding(findings, f.Advice) != (f.Advice != "") {
					t.Fatalf("want a finding that says %q:\n%s", f.Advice, strings.Join(findings, "\n"))
				}
				env.deploy(t, rendered).expect(cmp.Or(f.Look, p.Look), f.Then)
			})
		}
		for _, f := range p.Fixes {
			group.run(t, p.name+"/"+f.Advice, func(t *testing.T) {
				if _, findings := render(t, p.input, false); !p.hasFinding(findings, f.Advice) {
					t.Fatalf("no finding advises %q:\n%s", f.Advice, strings.Join(findings, "\n"))
				}
				rendered, findings := render(t, f.apply(t, p.input), f.Import)
				if len(findings) > 0 {
					t.Fatalf("the fix leaves findings:\n%s", strings.Join(findings, "\n"))
				}
				env.deploy(t, rendered).expect(cmp.Or(f.Look, p.Look), f.Then)
			})
		}
	}
	group.wait()
}

func (p proof) showHarm(t *testing.T, env *environment) {
	rendered, findings := render(t, p.input, false)
	if !p.hasFinding(findings, p.Says) {
		t.Fatalf("no finding of %s says %q:\n%s", p.Check, p.Says, strings.Join(findings, "\n"))
	}
	s := env.deploy(t, rendered)
	if !p.Stalls {
		s.expect(p.Look, p.Harm)
		return
	}
	// It is put off if the pods were there before the budget had its first status, and else refused.
	attempt := regexp.MustCompile(`(Retry-After.*/namespaces/|Failed to evict pod.*pod=")` + s.namespace + `/`)
	testtools.Eventually(t, "an eviction is put off or refused", func() bool {
		time.Sleep(time.Second) // the log is long
		return attempt.MatchString(env.updater.Output())
	})
	if got := observations[p.Look](s); got != p.Harm {
		t.Errorf("got %q, want %q", got, p.Harm)
	}
}

// hasFinding reports whether a finding of the proof's check contains a text.
func (p proof) hasFinding(findings []string, want string) bool {
	return slices.ContainsFunc(findings, func(line string) bool {
		return strings.HasSuffix(line, "["+p.Check+"]") && strings.Contains(line, want)
	})
}

func (f fix) apply(t *testing.T, input string) string {
	t.Helper()
	for pair := range slices.Chunk(f.Replace, 2) {
		if !strings.Contains(input, pair[0]) {
			t.Fatalf("%q is not in the input", pair[0])
		}
		input = strings.ReplaceAll(input, pair[0], pair[1])
	}
	return input + "---\n" + f.Add
}

// render returns the output and the findings.
// An input must turn its errors down to warnings, so that it renders and their harm can be seen.
func render(t *testing.T, input string, importFirst bool) (rendered string, findings []string) {
	t.Helper()
	folder := t.TempDir()
	testtools.WriteFile(t, filepath.Join(folder, "in.yaml"), input)
	if importFirst {
		testtools.MustRun(t, exec.Command(testtools.Vpagen(t), "import", folder, "--write"))
	}
	outcome := testtools.Run(t, exec.Command(testtools.Vpagen(t), "render", folder))
	if outcome.Status != 0 {
		t.Fatal(outcome.Stderr)
	}
	return outcome.Stdout, strings.FieldsFunc(outcome.Stderr, func(r rune) bool { return r == '\n' })
}

func TestMain(m *testing.M) {
	// VPA's admission code, which runs in this process, logs each pod that it cannot place.
	klog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}
