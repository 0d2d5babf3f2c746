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

// advice collects the API server's warnings. One policy says the same of many objects, so each text is given once.
type advice struct {
	mutex sync.Mutex
	// about has, for each text, the objects that it came with.
	about map[string]map[string]bool
}

func listenForAdvice(ctx context.Context) (context.Context, *advice) {
	a := &advice{about: map[string]map[string]bool{}}
	return cluster.WithListener(ctx, a.hear), a
}

func (a *advice) hear(warning cluster.Warning) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.about[warning.Text] == nil {
		a.about[warning.Text] = map[string]bool{}
	}
	subject := strings.Trim(warning.About.Namespace+"/"+warning.About.Name, "/")
	if warning.About.Resource != cluster.VPAs {
		subject = strings.TrimSpace(warning.About.Resource.Resource + " " + subject)
	}
	a.about[warning.Text][subject] = true
}

func (a *advice) addTo(result *Result) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, text := range slices.Sorted(maps.Keys(a.about)) {
		result.warn("%s: the API server warns: %s", someOf(slices.Collect(maps.Keys(a.about[text]))), text)
	}
}

// someOf names the first few of a list that is not empty, and counts the rest.
func someOf(names []string) string {
	const mostNamed = 3
	slices.Sort(names)
	if len(names) <= mostNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
}
