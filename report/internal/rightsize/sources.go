package rightsize

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/profiles"
)

// Sources are manifests as they would be deployed: built, where there is a kustomization.
type Sources struct {
	paths      []string
	configFile string
	documents  []*manifest.Document
	builds     []source.Build
	config     *profiles.Config
	workloads  []*workload
}

// A workload is an object of the sources that has a pod template.
type workload struct {
	*kube.Object
	templatePath string
	template     *kube.Template
	// borrowers are the Rollouts that run this template.
	borrowers []*kube.Object
	// scalers are the sources' own, which the cluster may not have yet.
	scalers []*kube.Object
	// build is nil for a plain file.
	build *source.Build
}

// Load reads files, folders and kustomizations. configFile is empty for the config that the sources hold.
func Load(paths []string, stdin io.Reader, configFile string) (*Sources, error) {
	input, err := source.Loader{Stdin: stdin, Skip: []string{configFile}}.Load(paths)
	if err != nil {
		return nil, err
	}
	s := &Sources{paths: paths, configFile: configFile, documents: input.Documents, builds: input.Builds}
	if configFile != "" {
		s.config, err = source.ReadConfig(configFile)
	} else {
		// Folders with a config each are fine here. Without one, the bounds go unchecked, with a warning.
		s.config, _ = input.Config()
	}
	if s.link(input); err == nil && len(s.workloads) == 0 {
		err = fmt.Errorf("there is no workload in %s; name the files or folders that hold the manifests", listed(paths))
	}
	return s, err
}

func (s *Sources) link(input *source.Input) {
	objects := manifest.Objects(input.Documents)
	byObject := map[*kube.Object]*workload{}
	for _, o := range objects {
		if o.Workload == nil || o.Name == "" || o.IsLocalConfig() {
			continue
		}
		// A Rollout with a workloadRef may have a template of labels alone.
		if template := o.Workload.Template(o.TemplatePath()); template != nil && len(template.Containers) > 0 {
			byObject[o] = &workload{Object: o, templatePath: o.TemplatePath(), template: template}
			s.workloads = append(s.workloads, byObject[o])
		}
	}
	for i, build := range input.Builds {
		for _, o := range build.Objects {
			if w := byObject[o]; w != nil {
				w.build = &input.Builds[i]
			}
		}
	}
	index := kube.NewIndex(objects, "")
	for _, o := range objects {
		if o.Workload != nil && o.Workload.WorkloadRef != nil {
			if lender := byObject[index.Find(o, *o.Workload.WorkloadRef)]; lender != nil {
				lender.borrowers, byObject[o] = append(lender.borrowers, o), lender
			}
		}
	}
	for _, o := range objects {
		if o.Scaler != nil {
			if w := byObject[index.Find(o, o.Scaler.Target)]; w != nil {
				w.scalers = append(w.scalers, o)
			}
		}
	}
}

// Namespaces returns those that the workloads are in, with fallback for the ones that name none.
func (s *Sources) Namespaces(fallback string) []string {
	namespaces := map[string]bool{}
	for _, w := range s.workloads {
		namespaces[cmp.Or(w.Namespace, fallback)] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}
