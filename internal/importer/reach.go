package importer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// findOtherUsers notes the files of each build that the user did not name.
func (m *remover) findOtherUsers() {
	m.otherUsers = map[string]string{}
	for _, d := range m.checkout.Deployments {
		for _, item := range d.Items {
			if m.checkout.IsOfPaths(item.Object) {
				continue
			}
			user, files := source.RootFolder(item.Object), []string{item.Written().Position.File}
			if item.Origin != nil {
				for _, patch := range item.Origin.Patches {
					files = append(files, patch.Position.File)
				}
			}
			for _, file := range files {
				m.otherUsers[source.Canonical(file)] = user
			}
		}
		if len(d.Items) > 0 && !slices.ContainsFunc(d.Items, func(item *manifest.Item) bool {
			return m.checkout.IsOfPaths(item.Object)
		}) {
			for _, build := range d.Input.Builds {
				for _, config := range build.Configs {
					m.otherUsers[source.Canonical(config.File)] = source.RootFolder(d.Items[0].Object)
				}
			}
		}
	}
}

// otherUser names a build that reads a file and is none of the paths, or returns "".
func (m *remover) otherUser(file string) string {
	return cmp.Or(m.otherUsers[source.Canonical(file)], m.checkout.Unseen(file))
}

// compareOthers builds the whole checkout with the drafts, and says how another build differs, or returns "".
func (m *remover) compareOthers() string {
	after, err := m.checkout.Rebuild(m.Context, m.Drafts)
	if err != nil {
		return err.Error()
	}
	rebuilt := map[fleet.Identity]*manifest.Item{}
	for _, d := range after {
		for _, item := range d.Items {
			rebuilt[d.IdentityOf(item.Object)] = item
		}
	}
	for _, d := range m.checkout.Deployments {
		for _, item := range d.Items {
			if is := rebuilt[d.IdentityOf(item.Object)]; !m.checkout.IsOfPaths(item.Object) && !item.IsLocalConfig() &&
				(is == nil || !is.IsFromChart() && !is.SameText(item)) {
				return fmt.Sprintf("%s of %s changes too", item.Ref, source.RootFolder(item.Object))
			}
		}
	}
	return ""
}
