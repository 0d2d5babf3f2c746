package policy

import "testing"

func TestUpdateModeSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"off": "Off", "false": "Off", "INITIAL": "Initial", "inplace": "InPlace",
		"true": "Recreate", "On": "Recreate", "Auto": "Recreate",
	} {
		if got, err := ParseMode(text); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}
