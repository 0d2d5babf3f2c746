// Package argocd reads what Argo CD tells a config management plugin.
package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/suggest"
)

// App is an Application's part in a render.
type App struct {
	// Namespace is the destination, where Argo CD puts objects that have none.
	Namespace string
	// Config is a file in the repository, or empty.
	Config             string
	Strict, AllowEmpty bool
}

// The parameters, as plugin.yaml announces them.
const (
	configParameter     = "config"
	strictParameter     = "strict"
	allowEmptyParameter = "allow-empty"
)

type parameter struct {
	Name   string            `json:"name"`
	String string            `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// ReadApp reads the Application whose source is the current folder. Its error has every problem.
func ReadApp(getenv func(string) string) (App, error) {
	app := App{Namespace: getenv("ARGOCD_APP_NAMESPACE")}
	var parameters []parameter
	if text := getenv("ARGOCD_APP_PARAMETERS"); text != "" {
		if err := json.Unmarshal([]byte(text), &parameters); err != nil {
			return App{}, fmt.Errorf(`ARGOCD_APP_PARAMETERS: %w; write it like [{"name":"strict","string":"true"}]`, err)
		}
	}
	problems := finding.From(checkSourceType())
	for _, p := range parameters {
		if err := app.set(p, getenv("ARGOCD_APP_SOURCE_PATH")); err != nil {
			problems = append(problems, finding.Errorf(finding.Position{}, "plugin parameter %.100q: %v", p.Name, err))
		}
	}
	return app, problems.Err()
}

func (a *App) set(p parameter, sourcePath string) (err error) {
	if len(p.Array) > 0 || len(p.Map) > 0 {
		return errors.New("it is an array or a map; give its value under string")
	}
	switch p.Name {
	case configParameter:
		if a.Config = p.String; a.Config != "" {
			err = checkInRepository(a.Config, sourcePath)
		}
	case strictParameter:
		a.Strict, err = parseSwitch(p.String)
	case allowEmptyParameter:
		a.AllowEmpty, err = parseSwitch(p.String)
	default:
		err = errors.New("there is no such parameter; " + suggest.Fix(p.Name, []string{configParameter, strictParameter, allowEmptyParameter}))
	}
	return err
}

// parseSwitch takes "" for false: that is what a field cleared in the UI sends.
func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, fmt.Errorf(`%.100q is not a boolean; use "true" or "false"`, text)
	}
	return on, nil
}

// checkInRepository keeps whoever may edit an Application from reading the sidecar's files through error messages.
func checkInRepository(path, sourcePath string) error {
	const fix = "name a file in the repository, relative to the app's folder"
	if filepath.IsAbs(path) {
		return fmt.Errorf("%.200q is an absolute path; %s", path, fix)
	}
	top, folder, err := repository(sourcePath)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // it was only read
	// Not joined: cleaning would drop a "link/.." that opening the file follows.
	_, err = root.Stat(folder + string(filepath.Separator) + path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%.200q: %w; %s", path, pathError.Err, fix)
	}
	return err
}

// repository splits the current folder into the repository's top and the app's path.
// Argo CD sends no .git, so the top is found by taking the source path off the end,
// as far as the two agree. In doubt that gives a folder inside the repository.
func repository(sourcePath string) (top, folder string, err error) {
	if top, err = os.Getwd(); err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	folder = "."
	for _, name := range slices.Backward(strings.Split(filepath.ToSlash(filepath.Clean(sourcePath)), "/")) {
		if name != filepath.Base(top) {
			break
		}
		top, folder = filepath.Dir(top), filepath.Join(name, folder)
	}
	return top, folder, err
}

// checkSourceType refuses what Argo CD would have built itself and vpagen would
// leave out, since Argo CD prunes whatever is missing from the output.
func checkSourceType() error {
	entries, err := os.ReadDir(".")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name())
	}) {
		return nil
	}
	for _, entry := range entries {
		if entry.Name() == "Chart.yaml" || filepath.Ext(entry.Name()) == ".jsonnet" {
			return finding.Errorf(finding.Position{File: entry.Name()}, "the plugin builds kustomizations and plain manifests, not Helm charts or Jsonnet").
				WithFix("take this app off the plugin, and list its workloads under targets in another app's config")
		}
	}
	return nil
}
