package applier

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vpagen/vpagen/internal/cluster"
)

// serverWarnings collects the API server's warnings. A policy repeats one text for many objects,
// so each text is reported once.
type serverWarnings struct {
	mutex sync.Mutex
	// about has, for each text, the objects that it came with.
	about map[string]map[string]bool
}

func collectServerWarnings(ctx context.Context) (context.Context, *serverWarnings) {
	w := &serverWarnings{about: map[string]map[string]bool{}}
	return cluster.WithListener(ctx, w.add), w
}

func (w *serverWarnings) add(warning cluster.Warning) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.about[warning.Text] == nil {
		w.about[warning.Text] = map[string]bool{}
	}
	subject := strings.Trim(warning.About.Namespace+"/"+warning.About.Name, "/")
	if warning.About.Resource != cluster.VPAs {
		subject = strings.TrimSpace(warning.About.Resource.Resource + " " + subject)
	}
	w.about[warning.Text][subject] = true
}

func (w *serverWarnings) addTo(result *Result) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, text := range slices.Sorted(maps.Keys(w.about)) {
		result.warn("%s: the API server warns: %s", abbreviate(slices.Collect(maps.Keys(w.about[text]))), text)
	}
}

// abbreviate names the first few of a list that is not empty, and counts the rest.
func abbreviate(names []string) string {
	const maxNamed = 3
	slices.Sort(names)
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}
