package profiles

import (
	"strings"
	"testing"
)

func TestABadPolicyNamesItsKeyAndTheFix(t *testing.T) {
	for setting, want := range map[string]string{
		"rightsize: {minHistory: week}":       `rightsize.minHistory: "week" is no length of time; write it like 7d`,
		"rightsize: {minHistory: -1h}":        "rightsize.minHistory",
		"rightsize: {cpu: {headroom: 0.1}}":   "rightsize.cpu.headroom: \"0.1\" is no percentage",
		"rightsize: {cpu: {maxCut: 120%}}":    "from 0% to 100%",
		"rightsize: {memory: {round: 16m}}":   "rightsize.memory.round",
		"rightsize: {memory: {min: 10%}}":     "write an amount",
		"rightsize: {memory: {limit: folow}}": `did you mean "follow"`,
		"prices: {cpu: NaN}":                  "prices.cpu: \"NaN\" is no price",
	} {
		_, err := Parse("vpagen.yaml", []byte("apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"+setting))
		if err == nil || !strings.HasPrefix(err.Error(), "vpagen.yaml:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}
