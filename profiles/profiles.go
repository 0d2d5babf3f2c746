// Package profiles loads vpagen's config, for the packages that take one.
package profiles

import "github.com/vpagen/vpagen/internal/profiles"

// Config is a valid config, with every default filled in. Pass it on as it is: its fields and methods may change.
type Config = profiles.Config

// Parse loads a VPAProfiles, an autovpa config or a ConfigMap that holds either, from YAML or JSON.
// The error has one line for each problem, starting with file and line.
func Parse(file string, data []byte) (*Config, error) { return profiles.Parse(file, data) }
