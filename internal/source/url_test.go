package source

import "testing"

func TestSameRepository(t *testing.T) {
	others := []string{
		"", "https://example.com/team/fleet2", "https://example.org/team/fleet", "https://example.com/team",
	}
	for _, group := range [][]string{
		{
			"https://example.com/team/fleet",
			"https://me:token@Example.com:443/team/fleet.git/",
			"git@example.com:team/fleet.git",
			"ssh://git@example.com:2222/team/fleet",
			"ssh://git@ssh.example.com:443/team/fleet.git",
			"example.com/team/fleet",
		},
		{"https://team@dev.example.com/team/project/_git/fleet", "git@ssh.dev.example.com:v3/team/project/fleet"},
	} {
		for _, url := range group {
			if !SameRepository(group[0], url) {
				t.Errorf("%s is not taken for %s", url, group[0])
			}
			for _, other := range others {
				if SameRepository(url, other) {
					t.Errorf("%s is taken for %q", url, other)
				}
			}
		}
	}
}
