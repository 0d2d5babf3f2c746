package profiles

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Each file under testdata has every key of the release that it is named for, and must never change.
func TestOpensTheConfigOfEachRelease(t *testing.T) {
	const common = "shop example.com/profile error [team] web For the shop x-web 2 [{* false cpu 50}] " +
		"redis spec.pods error off "
	for release, want := range map[string]string{
		"29e5041": common + `"" false`,
		"a6e4d05": common + `"cache" true 168h0m0s 10 50 10m keep 15 30 16Mi 32Mi raise {0.03 0.004 EUR false}`,
	} {
		c, err := Parse(release, []byte(testtools.ReadFile(t, "testdata/"+release+".yaml")))
		if err != nil {
			t.Fatal(err)
		}
		chosen, _ := c.Match(Workload{"Deployment", "shop-eu", "cart-api", map[string]string{"tier": "web"}})
		p, _ := c.Profile("default")
		name, _ := p.VPAName(Workload{Name: "x"})
		got := strings.TrimSpace(fmt.Sprintln(c.Name, c.ProfileAnnotation, c.OnHPAConflict, c.CopyLabels, chosen,
			p.Description, name, *p.Spec.StartupBoost.CPU.Factor, p.Percentages, c.Targets[0].Name,
			c.Kinds[schema.GroupKind{Group: "apps.kruise.io", Kind: "CloneSet"}],
			c.Checks.Levels["single-replica"], c.Checks.Levels["dangling-target"],
			strconv.Quote(c.Targets[0].VPAName), c.Expand != nil && *c.Expand))
		if release != "29e5041" {
			cpu, memory := c.Rightsize.CPU, c.Rightsize.Memory
			got += " " + strings.TrimSpace(fmt.Sprintln(c.Rightsize.MinHistory, cpu.Headroom, cpu.MaxCut, &cpu.Round,
				cpu.Limit, memory.Headroom, memory.MaxCut, &memory.Round, &memory.Min, memory.Limit, c.Prices))
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", release, got, want)
		}
	}
}
