package rightsize

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/settings"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/profiles"
)

// Sources are manifests as they would be deployed: built, where there is a kustomization.
type Sources struct {
	loader source.Loader
	paths  []string
	input  *source.Input
	// kinds has those of all the configs: folders with one each are fine here.
	kinds     kube.CustomKinds
	workloads []*workload
	warnings  finding.List
}

// A workload is an object of the sources that has a pod template of its own.
type workload struct {
	*kube.Workload
	template *kube.Template
	// build is nil for a plain file.
	build *source.Output
}

// Load reads paths. configFile is empty for the config that the sources hold.
func Load(paths []string, stdin io.Reader, configFile string, options builders.Options) (*Sources, error) {
	loader := options.Loader()
	loader.Stdin, loader.ConfigFile = stdin, configFile
	input, inputErr := loader.Load(paths)
	if inputErr == nil && input.Findings.Failed() {
		inputErr = input.Findings.Sorted()
	}
	configs, configErr := input.Configs()
	if err := errors.Join(configErr, cmp.Or(inputErr, options.CheckUsed(input))); err != nil {
		return nil, finding.From(err)
	}
	s := &Sources{loader: loader, paths: paths, input: input, kinds: kube.CustomKinds{}, warnings: slices.Clone(input.Findings)}
	for _, config := range configs {
		maps.Copy(s.kinds, settings.Kinds(config))
		s.warnings = slices.DeleteFunc(s.warnings, func(f finding.Finding) bool { return config.Checks[f.Check] == profiles.LevelOff })
	}
	s.findWorkloads()
	if len(s.workloads) == 0 {
		return nil, fmt.Errorf("there is no workload in %s; name the files or folders that hold the manifests", listed(paths))
	}
	return s, nil
}

func (s *Sources) findWorkloads() {
	builds := map[*kube.Object]*source.Output{}
	for i, build := range s.input.Builds {
		for _, o := range manifest.Objects(build.Documents) {
			builds[o] = &s.input.Builds[i]
		}
	}
	for _, w := range kube.NewGraph(s.input.Objects(), s.kinds, "").Link().Workloads {
		// A Rollout with a workloadRef may have a template of labels alone.
		templates := w.PossibleTemplates()
		if w.Name != "" && w.Deploys == nil && !w.IsLocalConfig() && w.Lender == nil && len(templates) > 0 && len(templates[0].Containers) > 0 {
			s.workloads = append(s.workloads, &workload{w, templates[0], builds[w.Object]})
		}
	}
}

// runners returns the workload, and the Rollouts that run its template.
func (w *workload) runners() []*kube.Workload {
	return append([]*kube.Workload{w.Workload}, w.Borrowers...)
}

// scalers returns the sources' own, which the cluster may not have yet.
func (w *workload) scalers() (scalers []*kube.Object) {
	for _, runner := range w.runners() {
		scalers = append(scalers, runner.Scalers...)
	}
	return scalers
}

// Namespaces returns those that the workloads are in, with fallback for the ones that name none.
func (s *Sources) Namespaces(fallback string) []string {
	namespaces := map[string]bool{}
	for _, w := range s.workloads {
		namespaces[cmp.Or(w.Namespace, fallback)] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}
