package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/common"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/reposerver/repository"
	argoutil "github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/argoproj/argo-cd/v3/util/git"
	argoio "github.com/argoproj/argo-cd/v3/util/io"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// A cluster does the controllers' part: it hands each Application to Argo CD's own build, and writes down the result.
type cluster struct {
	// checkout stands for every repository.
	checkout string
	applied  io.Writer
	// destination, if set, is the one cluster whose Applications are synced. Its server starts with its name.
	destination string
	secrets     *[]runtime.Object
}

func newCluster(checkout string, applied io.Writer) cluster {
	return cluster{checkout: checkout, applied: applied, secrets: new([]runtime.Object)}
}

func (c cluster) deployStream(text string) error {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var object json.RawMessage
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := c.deploy(object, ""); err != nil {
			return err
		}
	}
}

func (c cluster) deploy(text []byte, namespace string) error {
	var object unstructured.Unstructured
	check(object.UnmarshalJSON(text))
	switch object.GetKind() {
	case "Application":
		var app argo.Application
		check(json.Unmarshal(text, &app))
		return c.sync(app)
	case "Secret":
		if object.GetLabels()[common.LabelKeySecretType] == common.LabelValueSecretTypeCluster {
			secret := &corev1.Secret{}
			check(json.Unmarshal(text, secret))
			secret.Data = map[string][]byte{}
			for key, value := range secret.StringData {
				secret.Data[key] = []byte(value)
			}
			*c.secrets = append(*c.secrets, secret)
		}
	case "ApplicationSet":
		var set argo.ApplicationSet
		check(json.Unmarshal(text, &set))
		return c.generate(set)
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	_, err := fmt.Fprintf(c.applied, "---\n%s", must(object.MarshalJSON()))
	return err
}

func (c cluster) sync(app argo.Application) error {
	to := strings.Replace(app.Spec.Destination.Server, argo.KubernetesInternalAPIServerAddr, "in-cluster", 1)
	if !strings.HasPrefix(cmp.Or(app.Spec.Destination.Name, strings.TrimPrefix(to, "https://")), c.destination) {
		return nil
	}
	app.Spec = *argoutil.NormalizeApplicationSpec(&app.Spec)
	// Argo CD's builds write into their checkout.
	root := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "checkout-"))))
	defer func() { check(os.RemoveAll(root)) }()
	check(os.CopyFS(root, os.DirFS(c.checkout)))
	checkouts := argoio.NewRandomizedTempPaths(root)
	refs := argo.RefTargetRevisionMapping{}
	for _, source := range app.Spec.GetSources() {
		checkouts.Add(git.NormalizeGitURL(source.RepoURL), root)
		refs["$"+source.Ref] = &argo.RefTarget{Repo: argo.Repository{Repo: source.RepoURL}}
	}
	for _, source := range app.Spec.GetSources() {
		if source.Path == "" {
			continue
		}
		request := &apiclient.ManifestRequest{
			Repo:               &argo.Repository{Repo: source.RepoURL},
			ApplicationSource:  &source,
			RefSources:         refs,
			HasMultipleSources: app.Spec.HasMultipleSources(),
			AppName:            app.Name,
			Namespace:          app.Spec.Destination.Namespace,
			ProjectName:        app.Spec.Project,
			ProjectSourceRepos: []string{"*"},
			KubeVersion:        "1.34.0",
		}
		appPath := filepath.Join(root, source.Path)
		built, err := repository.GenerateManifests(context.Background(), appPath, root, "main", request,
			false, git.NoopCredsStore{}, resource.MustParse("10M"), checkouts)
		if err != nil {
			return err
		}
		for _, manifest := range built.Manifests {
			if err := c.deploy([]byte(manifest), app.Spec.Destination.Namespace); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c cluster) generate(set argo.ApplicationSet) error {
	all := map[string]generators.Generator{
		"List": generators.NewListGenerator(),
		"Git":  generators.NewGitGenerator(c, "argocd"),
		"Clusters": generators.NewClusterGenerator(context.Background(),
			fake.NewClientBuilder().WithRuntimeObjects(*c.secrets...).Build(), kubefake.NewClientset(*c.secrets...),
			"argocd"),
	}
	all["Matrix"] = generators.NewMatrixGenerator(all)
	all["Merge"] = generators.NewMergeGenerator(all)
	logger := logrus.NewEntry(logrus.StandardLogger())
	apps, _, err := template.GenerateApplications(logger, set, all, &utils.Render{}, anyProject{})
	for _, app := range apps {
		err = errors.Join(err, c.sync(app))
	}
	return err
}

// anyProject finds every AppProject, with no signing keys.
type anyProject struct{ client.Client }

func (anyProject) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

// GetFiles asks git, as the repo server does.
func (c cluster) GetFiles(_ context.Context, _, _, _, pattern string, _, _ bool) (map[string][]byte, error) {
	names, err := exec.Command("git", "-C", c.checkout, "ls-files", "--others", "--", pattern).Output()
	files := map[string][]byte{}
	for name := range strings.FieldsSeq(string(names)) {
		files[name] = must(os.ReadFile(filepath.Join(c.checkout, name)))
	}
	return files, err
}

// GetDirectories leaves out hidden ones, as the repo server does.
func (c cluster) GetDirectories(context.Context, string, string, string, bool, bool) (folders []string, _ error) {
	err := fs.WalkDir(os.DirFS(c.checkout), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == ".":
			return err
		case strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		folders = append(folders, path)
		return nil
	})
	return folders, err
}
