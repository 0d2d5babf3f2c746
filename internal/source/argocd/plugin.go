package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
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

type parameter struct {
	Name   string            `json:"name"`
	String string            `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// ReadApp reads the Application whose source is the current folder. Its error has every problem.
func ReadApp(getenv func(string) string) (App, error) {
	app := App{Namespace: getenv("ARGOCD_APP_NAMESPACE"), Repository: repository(getenv("ARGOCD_APP_SOURCE_PATH"))}
	// Argo CD puts its namespace before the name of an Application in another than its own.
	name := getenv("ARGOCD_APP_NAME")
	app.Release = helm.Release{
		Name: name[strings.Index(name, "_")+1:], Namespace: app.Namespace, IncludeCRDs: true,
		KubeVersion: strings.TrimSuffix(getenv("KUBE_VERSION"), "+"), APIVersions: strings.Fields(strings.ReplaceAll(getenv("KUBE_API_VERSIONS"), ",", " ")),
	}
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
	if len(p.Array) > 0 && p.Name != valuesParameter || len(p.Map) > 0 {
		return errors.New("it is an array or a map; give its value under string")
	}
	switch p.Name {
	case configParameter:
		a.Config = p.String
		if filepath.IsAbs(a.Config) {
			err = fmt.Errorf("%.200q is an absolute path; name a file in the repository, relative to the app's folder", a.Config)
		}
	case valuesParameter:
		for _, file := range slices.DeleteFunc(append(p.Array, p.String), func(file string) bool { return file == "" }) {
			// As for Argo CD's own Helm, a leading slash is the top of the repository.
			if filepath.IsAbs(file) {
				file = filepath.Join(a.Repository, file)
			}
			a.ValueFiles, a.SetsChart = append(a.ValueFiles, file), true
		}
	case releaseParameter:
		a.Release.Name, a.SetsChart = cmp.Or(p.String, a.Release.Name), a.SetsChart || p.String != ""
	case strictParameter:
		a.Strict, err = parseSwitch(p.String)
	case allowEmptyParameter:
		a.AllowEmpty, err = parseSwitch(p.String)
	default:
		err = errors.New("there is no such parameter; " + suggest.Fix(p.Name, []string{configParameter, strictParameter, allowEmptyParameter, valuesParameter, releaseParameter}))
	}
	return err
}

// Loader returns the one for the app. The operator may allow it to fetch.
func (a App) Loader(allowRemote bool) source.Loader {
	renderer := &helm.Renderer{Tenant: true, NoDownloads: !allowRemote}
	kustomizer := kustomize.Builder{Remote: kustomize.NoRemote, Inflate: renderer.Inflate}
	if allowRemote {
		kustomizer.Remote = kustomize.TenantRemote
	}
	chart := helm.Builder{Renderer: renderer, Release: a.Release, ValueFiles: a.ValueFiles, AnyChart: true}
	return source.Loader{Builders: []source.Builder{kustomizer, chart, Directory{Recurse: true}}, ConfigFile: a.Config, Roots: []string{a.Repository}}
}

// parseSwitch takes "" for false: that is what a field cleared in the UI sends.
func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, fmt.Errorf(`%.100q is not a boolean; use "true" or "false"`, text)
	}
	return on, nil
}

// repository returns the top of the checkout that the current folder is in. Argo CD sends no .git, so that is
// the nearest folder from which the source path leads here. In doubt it is a folder inside the repository.
func repository(sourcePath string) string {
	here := source.Canonical(".")
	for _, top := range source.FoldersAbove(here) {
		// With no source path, a person is trying the plugin out.
		if sourcePath == "" && (&source.Disk{}).Has(filepath.Join(top, ".git")) ||
			sourcePath != "" && source.Canonical(filepath.Join(top, sourcePath)) == here {
			return top
		}
	}
	return here
}
