package kustomize

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// kustomize's own parser is not exported, so a git that only takes notes shows what it would fetch.
func TestARemoteBaseIsReadAsKustomizeReadsIt(t *testing.T) {
	tools := t.TempDir()
	notes := filepath.Join(tools, "notes")
	script := "#!/bin/sh\n[ $1 != fetch ] || printf '%s %s ' \"$3\" \"$4\" >" + notes + "\n" +
		"[ $1 != submodule ] || printf submodules >>" + notes + "\n" +
		"[ $1 != checkout ] || { mkdir -p a/b; " +
		"echo '{kind: Component, namePrefix: found-}' >a/b/kustomization.yaml; }\n"
	if err := os.WriteFile(filepath.Join(tools, "git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	for _, host := range []string{
		"https://git.example/", "HTTP://git.example:8080/", "ssh://git@git.example:22/", "git@git.example:",
		"github.com/", "github.com:", "https://github.com/", "git@github.com:", "ssh://git@github.com/",
		"git::https://me@git.example/", "git@git.example/",
	} {
		for _, rest := range []string{
			"team/app/a/b", "team/app//a/b?ref=v1", "group/team/app.git/a/b?version=v2&submodules=false",
			"org/project/_git/app/a/b?ref=x&version=y", "group/team/app//a/b?timeout=90",
		} {
			folder := t.TempDir()
			testtools.WriteFile(t, filepath.Join(folder, "kustomization.yaml"), "components: ['"+host+rest+"']")
			_, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
			if err != nil {
				t.Fatal(err)
			}
			b, valid := parseBase(host + rest)
			got := b.URL + " " + cmp.Or(b.Ref, "HEAD") + " " + map[bool]string{true: "submodules"}[b.Submodules]
			want := testtools.ReadFile(t, notes)
			if !valid || !remoteEntry.MatchString(host+rest) || !strings.EqualFold(got, want) ||
				path.Join("/", b.path) != "/a/b" {
				t.Errorf("%s: got %s in %s, want %s", host+rest, got, b.path, want)
			}
		}
	}
}
