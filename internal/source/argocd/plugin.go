// Package argocd builds what Argo CD would, and reads what it tells a config management plugin.
package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/suggest"
)

// App is an Application's part in a render.
type App struct {
	// Namespace is the destination, where Argo CD puts objects that have none.
	Namespace string
	// Repository is the top of the checkout. Whoever may push to it must not read the sidecar's other files.
	Repository string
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
	app := App{Namespace: getenv("ARGOCD_APP_NAMESPACE"), Repository: repository(getenv("ARGOCD_APP_SOURCE_PATH"))}
	var parameters []parameter
	if text := getenv("ARGOCD_APP_PARAMETERS"); text != "" {
		if err := json.Unmarshal([]byte(text), &parameters); err != nil {
			return App{}, fmt.Errorf(`ARGOCD_APP_PARAMETERS: %w; write it like [{"name":"strict","string":"true"}]`, err)
		}
	}
	var problems finding.List
	for _, p := range parameters {
		if err := app.set(p); err != nil {
			problems = append(problems, finding.Errorf(finding.Position{}, "plugin parameter %.100q: %v", p.Name, err))
		}
	}
	return app, problems.Err()
}

func (a *App) set(p parameter) (err error) {
	if len(p.Array) > 0 || len(p.Map) > 0 {
		return errors.New("it is an array or a map; give its value under string")
	}
	switch p.Name {
	case configParameter:
		a.Config = p.String
		if filepath.IsAbs(a.Config) {
			err = fmt.Errorf("%.200q is an absolute path; name a file in the repository, relative to the app's folder", a.Config)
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

// repository returns the top of the checkout that the current folder is in.
// Argo CD sends no .git, so the top is found by taking the source path off the end,
// as far as the two agree. In doubt that gives a folder inside the repository.
func repository(sourcePath string) string {
	top := source.Canonical(".")
	for _, name := range slices.Backward(strings.Split(filepath.ToSlash(filepath.Clean(sourcePath)), "/")) {
		if name != filepath.Base(top) {
			break
		}
		top = filepath.Dir(top)
	}
	return top
}
