package recommend

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/vpagen/vpagen/internal/testing/testdump"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const checkouts = 32

// A trial is one run of rightsize on a checkout, with evidence for a random part of it.
type trial struct {
	*checkout
	before map[*environment]map[string]corev1.ResourceRequirements
	// peaks has, in bytes, those of the workloads with evidence.
	// needs has their cpu in millicores, as far as one run goes.
	peaks, needs map[*environment]map[string]int64
	args         []string
}

// newTrial turns the check of reach off, if it is not to be checked, by excluding the environments with no dump.
func newTrial(t *testing.T, seed uint64, checksReach bool) trial {
	r := trial{
		checkout: newCheckout(t, seed),
		before:   map[*environment]map[string]corev1.ResourceRequirements{}, peaks: map[*environment]map[string]int64{},
		needs: map[*environment]map[string]int64{},
	}
	var clusters, paths, excluded []string
	surely := r.random.IntN(len(r.environments))
	for i, e := range r.environments {
		r.before[e] = r.build(e)
		if i == surely || r.oneIn(2) {
			r.writeDump(e)
			clusters = append(clusters, fmt.Sprintf("{name: %s, paths: [%s]}", e.name, e.entry))
			paths = append(paths, e.entry)
		} else if !checksReach {
			excluded = append(excluded, e.entry, e.overlay)
		}
	}
	if r.oneIn(2) {
		clusters, r.args = nil, append(r.args, paths...)
	}
	r.write("vpagen.yaml", "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\nexpand: true\n"+
		"clusters: [%s]\nexclude: [%s]\n"+
		"mirrors: {flux-system: ., %q: .}\n", strings.Join(clusters, ", "), strings.Join(excluded, ", "), repository)
	return r
}

func (r *trial) writeDump(e *environment) {
	var dump []string
	r.peaks[e], r.needs[e] = map[string]int64{}, map[string]int64{}
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(r.before[e])), func(name string) bool {
		return name == "migrate"
	}) {
		resources, _ := json.Marshal(r.before[e][name]) // it was decoded
		dump = append(dump, "---\n"+fmt.Sprintf(workloadFormat, name+", namespace: shop, resourceVersion: '1'",
			resources))
		if name == "api" && r.oneIn(4) {
			continue
		}
		cpu, requests := []int64{100, 400, 1500}[r.random.IntN(3)], r.before[e][name].Requests
		r.needs[e][name] = max(cpu, requests.Cpu().MilliValue()/2)
		usage := testdump.Container{
			Name: "app", CPU: fmt.Sprint(cpu, "m"),
			Memory: fmt.Sprint(100+r.random.IntN(1200), "Mi"), PeakBucket: r.random.IntN(45),
		}
		r.peaks[e][name] = int64(1e7 * (math.Pow(1.05, float64(usage.PeakBucket+1)) - 1) / 0.05)
		dump = append(dump, testdump.VPA{Kind: "Deployment", Namespace: "shop", Name: name,
			Containers: []testdump.Container{usage}}.String())
	}
	r.write("dumps/"+e.name+".yaml", "%s", strings.Join(dump, ""))
	r.args = append(r.args, "--from", "dumps/"+e.name+".yaml")
}

func (r *trial) rightsize() string {
	cmd := exec.Command(testtools.Vpactl(r),
		append([]string{"rightsize", "--write", "--offline", "--as-of", testdump.Date}, r.args...)...)
	cmd.Dir = r.top
	cmd.Env = append(cmd.Environ(), "PATH="+testtools.Path(), "VPAGEN_CACHE_DIR="+r.top+"/.cache")
	outcome := testtools.Run(r, cmd)
	if outcome.Status != 0 {
		r.Fatalf("%s: %+v", cmd, outcome)
	}
	return outcome.Stderr
}

// isNear allows for the threshold, within which needs share a value.
func isNear(need int64, is corev1.ResourceRequirements) bool {
	has := is.Requests.Cpu().MilliValue()
	return need <= has && has*9 <= need*10
}

const withoutEvidence = "changes without evidence"

// faults builds every environment again, and says what is wrong with it.
func (r *trial) faults() (faults []string) {
	for _, e := range r.environments {
		for name, is := range r.build(e) {
			was := r.before[e][name]
			peak, hasEvidence := r.peaks[e][name]
			request := is.Requests.Memory()
			for fault, holds := range map[string]bool{
				withoutEvidence:        !hasEvidence && !equality.Semantic.DeepEqual(was, is),
				"goes under its peak":  request.Cmp(*was.Requests.Memory()) < 0 && request.Value() < peak,
				"gets a smaller limit": is.Limits.Memory().Cmp(*was.Limits.Memory()) < 0,
				"passes its limit":     !is.Limits.Memory().IsZero() && request.Cmp(*is.Limits.Memory()) > 0,
				"lacks its own figure": hasEvidence && e.hasOwnLayer(name) && !isNear(r.needs[e][name], is),
			} {
				if holds {
					faults = append(faults, fmt.Sprintf("%s of %s %s", name, e.name, fault))
				}
			}
		}
	}
	return faults
}

func TestNoSizeChangesWithoutItsOwnEvidence(t *testing.T) {
	t.Parallel()
	for seed := range uint64(checkouts) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, seed, true)
			said := r.rightsize()
			if faults := r.faults(); faults != nil {
				t.Fatalf("%q after %s:\n%s", faults, r.args, said)
			}
			if again := r.rightsize(); !strings.Contains(again, "\n0 changes in 0 files") {
				t.Fatalf("after\n%s\na second run says\n%s", said, again)
			}
		})
	}
}

func TestThatPropertyFailsWithoutTheCheckOfReach(t *testing.T) {
	t.Parallel()
	for seed := range uint64(checkouts) {
		r := newTrial(t, seed, false)
		r.rightsize()
		if strings.Contains(strings.Join(r.faults(), "\n"), withoutEvidence) {
			return
		}
	}
	t.Error("no checkout shares a value with an environment that has no evidence")
}
