// Package profiles loads vpagen's config: named VPA specs, and the rules that hand them out.
//
//	apiVersion: vpagen.dev/v1
//	kind: VPAProfiles
//	metadata: {name: vpa}
//	profiles:
//	  web:
//	    extends: balanced
//	    resourcePolicy:
//	      containerPolicies:
//	      - containerName: "*"
//	        minAllowed: {cpu: 50%, memory: 64Mi}
//	rules:
//	- match: {namespaces: ["shop-*"]}
//	  profile: web
package profiles

import (
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/suggest"
)

// Config is a loaded and valid config, with every default filled in.
// Get one from Parse or Builtin, and do not change it.
type Config struct {
	// Name marks the VPAs that this config renders.
	Name              string
	ProfileAnnotation string
	OnHPAConflict     HPAPolicy
	CopyLabels        []string
	Targets           []Target
	Kinds             kube.CustomKinds
	Checks            checks.Settings
	Rightsize         RightsizePolicy
	Prices            Prices
	// Expand asks a command that reads paths to follow Flux and Argo CD objects. Package fn never does.
	// It is nil if the config does not say.
	Expand *bool

	// File is where the config was read. The paths in Clusters, Mirrors and Exclude start at its folder.
	File     string
	Clusters []kube.Cluster
	Mirrors  map[string]string
	Exclude  []string

	defaultProfile string
	profiles       map[string]*Profile
	rules          []rule
	cluster        capabilities
}

// HPAPolicy says what happens when an HPA scales on a resource that the VPA would change.
type HPAPolicy string

// The values of onHPAConflict.
const (
	HPANarrow HPAPolicy = "narrow"
	HPAError  HPAPolicy = "error"
	HPAIgnore HPAPolicy = "ignore"
)

// Target is a workload that gets a VPA although it is not in the input.
type Target struct {
	APIVersion string `json:"apiVersion" required:"true"`
	Kind       string `json:"kind" required:"true"`
	Name       string `json:"name" required:"true"`
	Namespace  string `json:"namespace"`
	Profile    string `json:"profile" doc:"The profile to use; by default, the default profile."`

	// File and Line say where the target is written.
	File string `json:"-"`
	Line int    `json:"-"`

	VPAName string `json:"vpaName" doc:"The VPA's name; by default, what nameTemplate gives."`
}

// Profile returns the profile that an opt-in names, or an error that suggests the nearest.
func (c *Config) Profile(name string) (*Profile, error) {
	if profile := c.profiles[name]; profile != nil {
		return profile, nil
	}
	if profile := c.profiles[c.defaultProfile]; name == keys.ProfileDefault && profile != nil {
		return profile, nil
	}
	choices := append(slices.Sorted(maps.Keys(c.profiles)), keys.ProfileNone)
	if !slices.Contains(choices, keys.ProfileDefault) {
		choices = append(choices, keys.ProfileDefault)
	}
	return nil, finding.Errorf(finding.Position{}, "unknown profile %.100q", name).WithFix(suggest.Fix(name, choices))
}

// Profiles returns every profile, the built-in ones too, by name.
func (c *Config) Profiles() []*Profile {
	all := make([]*Profile, 0, len(c.profiles))
	for _, name := range slices.Sorted(maps.Keys(c.profiles)) {
		all = append(all, c.profiles[name])
	}
	return all
}
