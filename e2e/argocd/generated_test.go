package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An object is any of the test's.
type object = map[string]any

// A drawn is a checkout that a seed makes.
type drawn struct {
	*rand.Rand
	top string
}

const (
	repositoryURL = "https://git.example.com/fleet"
	deployment    = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %s
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 10m, memory: 100Mi}}}]}
`
	// nameByAll names a workload by all that its chart sees, so that any difference shows.
	nameByAll = `{{ .Release.Name }}-{{ list .Values .Release.Namespace .Release.IsUpgrade ` +
		`.Capabilities.KubeVersion.Minor (semverCompare ">=1.20" .Capabilities.KubeVersion.Version) ` +
		`(.Capabilities.APIVersions.Has "example.com/v1") | toJson | sha256sum | trunc 12 }}`
)

const memoryPatch = "- {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 7Mi}"

// compareDraws holds vpagen's expansion of each drawn deployer against what Argo CD deploys for it.
// A draw that Argo CD refuses proves nothing, so most must build.
func compareDraws(t *testing.T, seeds int, kind string, drawSpec func(drawn) object) {
	compared := 0
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := drawn{rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()}
			check(exec.Command("git", "-C", d.top, "init", "-q").Run())
			check(exec.Command("git", "-C", d.top, "remote", "add", "origin", repositoryURL).Run())
			d.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
			d.write("chart/values.yaml", encode(d.values(2)))
			d.write("chart/templates/deployment.yaml", fmt.Sprintf(deployment, nameByAll))
			deployer := encode(object{
				"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "spec": drawSpec(d),
				"metadata": object{"name": "drawn", "namespace": "argocd"},
			})
			d.write("root.yaml", deployer)
			var deployed strings.Builder
			if err := newCluster(d.top, &deployed).deployStream(deployer); err != nil {
				t.Logf("Argo CD refuses it: %v", err)
				return
			}
			ours := d.vpagen("", "render", "root.yaml", "--expand", "--offline")
			theirs := d.vpagen(deployed.String())
			if ours != theirs {
				files := must(exec.Command("grep", "-r", "--exclude-dir=.git", "", d.top).Output())
				t.Errorf("by expansion:\n%s\nfrom Argo CD:\n%s\n%s", ours, theirs, files)
			}
			if strings.Contains(theirs, "targetRef") {
				compared++
			}
		})
	}
	if compared < seeds/2 {
		t.Errorf("only %d of %d draws gave a VPA to compare", compared, seeds)
	}
}

// vpagen returns the VPAs, or else the errors.
func (d drawn) vpagen(stdin string, args ...string) string {
	config := filepath.Join(project, "e2e", "repository", "testdata", "config.yaml")
	cmd := exec.Command("vpagen", append(args, "--only-vpas", "--allow-empty", "--config", config)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = d.top, strings.NewReader(stdin), &stderr
	vpas, err := cmd.Output()
	if err != nil {
		return stderr.String()
	}
	return string(vpas)
}

func (d drawn) write(name, text string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(d.top, name)), 0o700))
	check(os.WriteFile(filepath.Join(d.top, name), []byte(text), 0o600))
}

func encode(value any) string { return string(must(json.Marshal(value))) + "\n" }

func pick[T any](d drawn, choices ...T) T { return choices[d.IntN(len(choices))] }

// some returns up to so many choices, in any order.
func some[T any](d drawn, most int, choices ...T) []T {
	chosen := []T{}
	for _, i := range d.Perm(len(choices))[:d.IntN(most+1)] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}

// sometimes keeps each field half of the time.
func (d drawn) sometimes(fields object) object {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if d.IntN(2) == 0 {
			delete(fields, key)
		}
	}
	return fields
}

func (d drawn) values(depth int) object {
	values := object{}
	for _, key := range some(d, 3, "a", "b", "c") {
		values[key] = pick[any](d, "text", "", 1, 1.5, true, false, nil, []any{1, "two"}, object{})
		if depth > 0 && d.IntN(2) == 0 {
			values[key] = d.values(depth - 1)
		}
	}
	return values
}

func applicationWith(source object) object {
	source["repoURL"] = repositoryURL
	return object{
		"project": "default", "source": source,
		"destination": object{"server": "https://kubernetes.default.svc", "namespace": "shop"},
	}
}

func TestDrawnHelmOptions(t *testing.T) {
	compareDraws(t, 60, "Application", func(d drawn) object {
		for _, name := range []string{"chart/one.yaml", "envs/two.yaml", "envs/drawn.yaml"} {
			d.write(name, encode(d.values(2)))
		}
		var parameters []object
		for _, name := range some(d, 3, "p", "p", "q.r", "list[0]", `with\.dot`, "file") {
			parameters = append(parameters, object{"name": name, "forceString": d.IntN(2) == 0,
				"value": pick(d, "text", "5", "true", "null", "a,b", "{a,b}", "$ARGOCD_APP_NAME", "$$x", "")})
		}
		files := []string{"one.yaml", "../envs/two.yaml", "/envs/$ARGOCD_APP_NAME.yaml", "values.yaml"}
		options := d.sometimes(object{
			"releaseName": "named", "namespace": "other", "parameters": parameters,
			"valueFiles":              some(d, 3, files...),
			"ignoreMissingValueFiles": true,
			"values":                  encode(d.values(2)), "valuesObject": d.values(2),
			"fileParameters": []object{{"name": pick(d, "file", "list[1]"), "path": "one.yaml"}},
			"kubeVersion":    pick(d, "1.30.0", "v1.29.4-eks-a737599", "1.31"),
			"apiVersions":    []string{"example.com/v1"},
		})
		if options["ignoreMissingValueFiles"] == true && d.IntN(2) == 0 {
			options["valueFiles"] = []string{"absent.yaml", "one.yaml"}
		}
		for _, app := range some(d, 1, "", "-drawn", "-other") {
			override := d.sometimes(object{"releaseName": "overridden", "valuesObject": d.values(1), "parameters": nil})
			d.write("chart/.argocd-source"+app+".yaml", encode(object{"helm": override}))
		}
		return applicationWith(object{"path": "chart", "helm": options})
	})
}

func TestDrawnFolders(t *testing.T) {
	compareDraws(t, 60, "Application", func(d drawn) object {
		for _, file := range []string{"a.yaml", "b.yml", "sub/c.yaml", "sub/deep/d.yaml", ".hidden/e.yaml", "f.txt"} {
			name, _, _ := strings.Cut(filepath.Base(file), ".")
			d.write("app/"+file, fmt.Sprintf(deployment, name))
		}
		d.write("component/kustomization.yaml",
			"{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, nameSuffix: -c}")
		globs := []string{"*.yaml", "sub/*", "{a,b}.*", "*/deep/*", "?.yml", "[a-c].yaml"}
		source := object{"path": "app"}
		if d.IntN(2) == 0 {
			source["directory"] = d.sometimes(object{
				"recurse": true, "include": pick(d, globs...), "exclude": pick(d, globs...),
			})
			return applicationWith(source)
		}
		d.write("app/kustomization.yaml", encode(object{
			"resources":  []string{"a.yaml", "sub/c.yaml"},
			"namePrefix": pick(d, "", "own-"), "namespace": pick(d, "", "own"),
		}))
		source["kustomize"] = d.sometimes(object{
			"namePrefix": "p-", "nameSuffix": "-s", "namespace": "moved", "labelWithoutSelector": true,
			"commonLabels": object{"team": pick(d, "blue", "$ARGOCD_APP_NAME")},
			"components":   some(d, 1, "../component"),
			"patches": []object{{
				"target": object{"name": pick(d, "a", ".*")},
				"patch":  memoryPatch,
			}},
		})
		// Options that say nothing select no tool.
		source[pick(d, "helm", "directory")] = object{}
		return applicationWith(source)
	})
}

func TestDrawnGenerators(t *testing.T) {
	compareDraws(t, 60, "ApplicationSet", func(d drawn) object {
		s := drawnSet{d, d.IntN(3) > 0}
		for _, folder := range []string{"apps/web", "apps/Big_API", "apps/web/nested", "other/db"} {
			own := object{"env": pick(d, "prod", "qa"), "nested": object{"key": folder}}
			d.write(folder+"/config.json", encode(own))
		}
		generator := s.leaf()
		switch d.IntN(3) {
		case 0:
			generator = object{"matrix": object{"generators": []object{s.list("region"), s.git()}}}
		case 1:
			lists := []object{s.list("env"), s.list("env")}
			generator = object{"merge": object{"mergeKeys": []string{"env"}, "generators": lists}}
		}
		if d.IntN(4) == 0 {
			generator["selector"] = object{"matchExpressions": []object{
				{"key": "env", "operator": pick(d, "In", "NotIn"), "values": []string{"prod"}},
			}}
		}
		values := d.values(1)
		for key := range strings.FieldsSeq("env region size values.own path.basename path.filename nested.key") {
			values[key] = s.use(key)
		}
		template := object{"metadata": object{"name": "app"}, "spec": applicationWith(object{
			"path": "chart", "helm": object{"releaseName": "web", "valuesObject": values},
		})}
		spec := object{"goTemplate": s.isGo, "generators": []object{generator}, "template": template}
		if !s.isGo {
			template["metadata"] = object{"name": "app-{{env}}-{{region}}-{{path}}"}
			return spec
		}
		template["metadata"] = object{"name": "app-{{ toJson . | sha256sum | trunc 8 }}"}
		values["all"], values["slug"] = "{{ toJson . }}", `{{ slugify 9 "A long_name, with words" }}`
		if d.IntN(3) == 0 {
			spec["templatePatch"] = encode(object{"spec": object{"source": object{"helm": pick(d,
				object{"releaseName": "patched"}, object{"valuesObject": d.values(1)})}}})
		}
		return spec
	})
}

type drawnSet struct {
	drawn
	isGo bool
}

// use returns a template for a parameter that may be missing.
func (s drawnSet) use(key string) string {
	if s.isGo {
		return `{{ dig "` + strings.ReplaceAll(key, ".", `" "`) + `" "none" . }}`
	}
	return "{{" + key + "}}"
}

func (s drawnSet) leaf() object { return pick(s.drawn, s.list("env"), s.git()) }

func (s drawnSet) list(key string) object {
	var elements []object
	for _, value := range append(some(s.drawn, 2, "qa", "dev"), "prod") {
		element := s.sometimes(object{"size": pick(s.drawn, "small", "large", ""), "values": object{"own": value}})
		if key == "region" {
			delete(element, "values") // Argo CD panics if both sides of a matrix have them
		}
		element[key] = value
		if s.isGo && s.IntN(2) == 0 {
			element["more"] = s.values(1)
		}
		elements = append(elements, element)
	}
	return object{"list": object{"elements": elements}}
}

func (s drawnSet) git() object {
	git := s.sometimes(object{"values": object{"own": "of-" + s.use("region")}})
	git["repoURL"], git["revision"] = repositoryURL, "HEAD"
	if s.IntN(2) == 0 {
		git["files"] = []object{{"path": pick(s.drawn, "apps/*/config.json", "**/config.json", "apps/web/config.json")}}
	} else {
		git["directories"] = append([]object{{"path": pick(s.drawn, "apps/*", "*/*", "apps/web/*")}},
			some(s.drawn, 1, object{"path": "apps/web", "exclude": true})...)
	}
	return object{"git": git}
}
