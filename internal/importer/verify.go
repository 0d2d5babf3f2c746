package importer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// verify builds and renders the drafts. The VPAs must come out as they were, and nothing else may change.
func (m *remover) verify(taken []*candidate, config *profiles.Config) error {
	if difference := cmp.Or(m.compareBuild(taken, config), m.compareOthers()); difference != "" {
		failure := finding.Errorf(finding.Position{}, "with the VPAs removed, %s", difference).WithFix(editByHand)
		return m.input.Redact(finding.List{failure})
	}
	return nil
}

// compareBuild builds the drafts, and says what differs that should not, or returns "".
func (m *remover) compareBuild(taken []*candidate, config *profiles.Config) (difference string) {
	input, err := m.Load(m.Drafts)
	if err != nil {
		return "the build fails: " + finding.From(err)[0].String()
	}
	if len(input.ConfigPlaces()) > 1 {
		return "the paths hold more than one config; import them one at a time"
	}
	gone, optInChanged := map[kube.Key]bool{}, map[kube.Key]bool{}
	for _, c := range taken {
		gone[c.Key(m.Namespace)] = true
		if c.changesOptIn() {
			optInChanged[c.optIn.on.Key(m.Namespace)] = true
		}
	}
	items := slices.DeleteFunc(input.Items(), func(item *manifest.Item) bool {
		return gone[item.Key(m.Namespace)] && m.isDumped(item)
	})
	before, after := m.contents(m.input.Items()), m.contents(items)
	for _, item := range slices.Concat(m.input.Items(), items) {
		switch key := item.Key(m.Namespace); {
		case gone[key] && after[key] != "":
			return fmt.Sprintf("%s is still built", item.Ref)
		case !gone[key] && !optInChanged[key] && !item.IsLocalConfig() && before[key] != after[key]:
			return fmt.Sprintf("%s changes too", item.Ref)
		}
	}
	return m.compareVPAs(items, taken, config)
}

// compareVPAs renders what would be left, and says how a VPA differs from before, or returns "".
func (m *remover) compareVPAs(items []*manifest.Item, taken []*candidate, config *profiles.Config) (difference string) {
	var objects []*kube.Object
	for _, item := range items {
		objects = append(objects, item.Object)
	}
	result := m.render(objects, config)
	for _, f := range result.Findings {
		// A VPA that is left out may still be a duplicate, and has been named already.
		if f.Severity == finding.Error && f.Check != checks.DuplicateVPA.Name {
			return "the render fails: " + f.String()
		}
	}
	rendered := vpasByTarget(result, m.Namespace)
	targets := map[kube.Key]bool{}
	for _, c := range taken {
		targets[c.key] = true
		if difference := c.difference(rendered[c.key], m.Namespace); difference != "" {
			return fmt.Sprintf("%s is not the same: %s", c.Ref, difference)
		}
	}
	for key, earlier := range vpasByTarget(m.before, m.Namespace) {
		if !targets[key] && !reflect.DeepEqual(earlier.VPA, rendered[key].VPA) {
			return fmt.Sprintf("the VPA of %s changes too", earlier.Workload)
		}
	}
	return ""
}

// contents returns the JSON of each object, to compare two builds.
// A chart's objects get a placeholder: no edit reaches them, and they may hold random values.
func (m *remover) contents(items []*manifest.Item) map[kube.Key]string {
	contents := map[kube.Key]string{}
	for _, item := range items {
		text := []byte("from a chart")
		if !item.IsFromChart() {
			text, _ = yaml.JSON(item.Tree(), yaml.Modern) // a failure is the same in both builds
		}
		contents[item.Key(m.Namespace)] += string(text)
	}
	return contents
}
