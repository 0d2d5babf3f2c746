package decide

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
)

const (
	day   = 24 * time.Hour
	large = "requests: {cpu: 1, memory: 1Gi}"
	// bold takes a need as it is, and in one step.
	bold = "cpu: {maxCut: 100%, round: 1m}, memory: {maxCut: 100%, round: 1Mi}"
)

func objectOf(t *testing.T, text string) *kube.Object {
	t.Helper()
	documents, err := manifest.Reader{}.Read("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Objects(documents)[0]
}

// usageOf has a week's sound evidence, with a peak that is half of the target.
func usageOf(cpu, memory int64) evidence.Usage {
	figures := func(target int64) *evidence.Figures {
		return &evidence.Figures{
			Target: target, Uncapped: target, Lower: target - 1, Upper: target + 1, HasRange: true,
			Most: math.MaxInt64, Peak: target / 2,
		}
	}
	history := &evidence.History{Length: 8 * day, HasSamples: true}
	return evidence.Usage{Container: "app", CPU: figures(cpu), Memory: figures(memory), History: history}
}

// podOf has the container app, which runs twice and needs 200m and 400Mi. more is added to its spec.
func podOf(t *testing.T, resources, policy, more string) Pod {
	t.Helper()
	config, err := profiles.Parse("test",
		[]byte("{apiVersion: vpagen.dev/v1, kind: VPAProfiles, rightsize: {"+policy+"}}"))
	if err != nil {
		t.Fatal(err)
	}
	o := objectOf(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, "+
		"spec: {template: {spec: {containers: [{name: app, resources: {"+resources+"}}], "+more+"}}}}")
	return Pod{
		Name: "web", Template: o.Pods.Template("spec.template"), Policy: config.Rightsize, Prices: config.Prices,
		Asked: true,
		Runs:  []Run{{Cluster: "prod", Pods: 2, Usage: []evidence.Usage{usageOf(200, 400)}}},
	}
}

// summaryOf has a word for each outcome: the new request, with its limit if that moves, or else the skip's code.
func summaryOf(s Sizing) string {
	var words []string
	for _, o := range s.Outcomes {
		word := string(o.Skip.Code)
		if o.Changes() {
			word = fmt.Sprint(o.To.Request)
		}
		if o.To.Limit != o.From.Limit {
			word += fmt.Sprint("/", o.To.Limit)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

type podCase struct {
	// has is the container's resources, by default large. limitRange and quota are parts of those objects.
	has, policy, limitRange, quota string
	with                           func(*Pod, *evidence.Usage)
	options                        Options
	// further has the numbers of pods that it may add.
	further []int64
	// want is for cpu and memory.
	want string
}

func runCases(t *testing.T, cases map[string]podCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			pod := podOf(t, cmp.Or(c.has, large), c.policy, "")
			if c.with != nil {
				c.with(&pod, &pod.Runs[0].Usage[0])
			}
			if c.limitRange != "" {
				pod.Ranges = append(pod.Ranges,
					objectOf(t, "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, "+
						"spec: {limits: [{"+c.limitRange+"}]}}"))
			}
			var quotas []Quota
			if c.quota != "" {
				quota := objectOf(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, "+c.quota+"}")
				running := Consumer{Template: pod.Template, Pods: 2, Further: c.further}
				quotas = []Quota{{quota, pod.Ranges, []Consumer{running}, map[int]Consumer{0: running}}}
			}
			before := SizesOf(pod.Template, pod.Ranges)
			if got := summaryOf(Settle([]Pod{pod}, quotas, c.options)[0]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if after := SizesOf(pod.Template, pod.Ranges); fmt.Sprint(after) != fmt.Sprint(before) {
				t.Errorf("the pod that was given went from %v to %v", before, after)
			}
		})
	}
}
