package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/suggest"
)

// App has what Argo CD tells the plugin about an Application.
type App struct {
	// Namespace is the destination, where Argo CD puts objects that have none.
	Namespace string
	// Repository is the top of the checkout. Whoever may push to it must not read the sidecar's other files.
	Repository string
	// Config is a file in the repository, or empty.
	Config             string
	Strict, AllowEmpty bool
	// Release and ValueFiles are for a folder that is a chart.
	Release    helm.Release
	ValueFiles []string
	// SetsChart is true if a parameter gave either.
	SetsChart bool
}

// The parameters, as plugin.yaml announces them.
const (
	configParameter     = "config"
	strictParameter     = "strict"
	allowEmptyParameter = "allow-empty"
	valuesParameter     = "values"
	releaseParameter    = "release"
)

var parameterNames = []string{configParameter, strictParameter, allowEmptyParameter, valuesParameter, releaseParameter}

type parameter struct {
	Name   string            `json:"name"`
	String string            `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// ReadApp reads the Application whose source is the current folder. Its error has every problem.
func ReadApp(getenv func(string) string) (App, error) {
	app := App{
		Namespace:  getenv("ARGOCD_APP_NAMESPACE"),
		Repository: findRepository(getenv("ARGOCD_APP_SOURCE_PATH")),
	}
	// An Application outside Argo CD's own namespace is called NAMESPACE_NAME.
	name := getenv("ARGOCD_APP_NAME")
	app.Release = helm.Release{
		Name:        name[strings.Index(name, "_")+1:],
		Namespace:   app.Namespace,
		IncludeCRDs: true,
		KubeVersion: withoutSuffix(getenv("KUBE_VERSION")),
		APIVersions: strings.Fields(strings.ReplaceAll(getenv("KUBE_API_VERSIONS"), ",", " ")),
	}
	var parameters []parameter
	if text := getenv("ARGOCD_APP_PARAMETERS"); text != "" {
		if err := json.Unmarshal([]byte(text), &parameters); err != nil {
			const example = `[{"name":"strict","string":"true"}]`
			return App{}, fmt.Errorf("ARGOCD_APP_PARAMETERS: %w; write it like %s", err, example)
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
	if len(p.Array) > 0 && p.Name != valuesParameter || len(p.Map) > 0 {
		return errors.New("it is an array or a map; give its value under string")
	}
	switch p.Name {
	case configParameter:
		a.Config = p.String
		if filepath.IsAbs(a.Config) {
			err = fmt.Errorf("%.200q is an absolute path; name a file in the repository, relative to the app's folder",
				a.Config)
		}
	case valuesParameter:
		for _, file := range append(p.Array, p.String) {
			if file == "" {
				continue
			}
			// As for Argo CD's own Helm, a leading slash is the top of the repository.
			if filepath.IsAbs(file) {
				file = filepath.Join(a.Repository, file)
			}
			a.ValueFiles = append(a.ValueFiles, file)
			a.SetsChart = true
		}
	case releaseParameter:
		if p.String != "" {
			a.Release.Name = p.String
			a.SetsChart = true
		}
	case strictParameter:
		a.Strict, err = parseSwitch(p.String)
	case allowEmptyParameter:
		a.AllowEmpty, err = parseSwitch(p.String)
	default:
		err = errors.New("there is no such parameter; " + suggest.Fix(p.Name, parameterNames))
	}
	return err
}

// Loader returns a loader that is confined to the app's repository. The operator may allow it to fetch.
func (a App) Loader(allowRemote bool) source.Loader {
	renderer := &helm.Renderer{Tenant: true, NoDownloads: !allowRemote}
	kustomizer := kustomize.Builder{Remote: kustomize.NoRemote, Inflate: renderer.Inflate}
	if allowRemote {
		kustomizer.Remote = kustomize.TenantRemote
	}
	chart := helm.Builder{Renderer: renderer, Release: a.Release, ValueFiles: a.ValueFiles, AnyChart: true}
	return source.Loader{
		Builders:   []source.Builder{kustomizer, chart, directory{Recurse: true}},
		ConfigFile: a.Config,
		Roots:      []string{a.Repository},
	}
}

// parseSwitch takes "" for false: that is what a field cleared in the UI sends.
func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, fmt.Errorf(`%.100q is not a boolean; use "true" or "false"`, text)
	}
	return on, nil
}

// findRepository returns the top of the checkout that the current folder is in. Argo CD sends no .git, so that is
// the nearest folder from which the source path leads here. Failing that it is the current folder, which is safe.
func findRepository(sourcePath string) string {
	here := source.Canonical(".")
	for _, top := range source.FoldersAbove(here) {
		isTop := source.Canonical(filepath.Join(top, sourcePath)) == here
		if sourcePath == "" {
			// A person is trying the plugin out, in a real checkout.
			isTop = (&source.Disk{}).Has(filepath.Join(top, ".git"))
		}
		if isTop {
			return top
		}
	}
	return here
}
