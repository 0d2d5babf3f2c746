package hosts

import (
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

type plugin struct {
	Metadata struct{ Name string }
	Spec     struct {
		Discover struct{ FileName string }
		Generate struct{ Command, Args []string }
	}
}

type application struct {
	Metadata struct{ Name string }
	Spec     struct {
		Destination struct{ Namespace string }
		Source      struct {
			Path   string
			Plugin struct {
				Name       string
				Parameters json.RawMessage
			}
		}
	}
}

// argocd PLUGIN APPLICATION does what Argo CD's manual says that its plugin server
// does, with the current folder as the repository: it matches the plugin, then runs
// its command in the app's folder, with no stdin, no shell and no expansion.
func generate(ts script, args []string) error {
	plugin := decode[plugin](ts, args[0])
	app := decode[application](ts, args[1])
	source := app.Spec.Source
	folder := ts.MkAbs(source.Path)
	matches, err := filepath.Glob(filepath.Join(folder, plugin.Spec.Discover.FileName))
	ts.Check(err)
	named := source.Plugin.Name != ""
	discovers := plugin.Spec.Discover.FileName != ""
	wrongName := named && source.Plugin.Name != plugin.Metadata.Name
	undiscovered := discovers && len(matches) == 0
	if wrongName || undiscovered || !named && !discovers {
		_, _ = io.WriteString(ts.Stderr(), "no plugin supports the app\n")
		return errors.New("no plugin supports the app")
	}

	// As in the image, there is nothing to run but vpagen.
	programs := filepath.SplitList(testtools.Path())[0]
	words := slices.Concat(plugin.Spec.Generate.Command, plugin.Spec.Generate.Args)
	parameters, err := json.Marshal(source.Plugin.Parameters) // "null" for none
	ts.Check(err)
	var stdout strings.Builder
	cmd := exec.Command(filepath.Join(programs, words[0]), words[1:]...)
	cmd.Dir = folder
	cmd.Stdout = io.MultiWriter(&stdout, ts.Stdout())
	cmd.Stderr = ts.Stderr()
	cmd.Env = []string{
		"PATH=" + programs,
		"ARGOCD_APP_NAME=" + app.Metadata.Name,
		"ARGOCD_APP_NAMESPACE=" + app.Spec.Destination.Namespace,
		"ARGOCD_APP_SOURCE_PATH=" + source.Path,
		"ARGOCD_APP_PARAMETERS=" + string(parameters),
	}
	if err = cmd.Run(); err != nil && stdout.Len() > 0 {
		ts.Fatalf("a failed build wrote to stdout")
	}
	scripts.Objects(ts, stdout.String()) // stdout must hold nothing else
	return err
}
