package rightsize

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Sources are a checkout's builds, and the workloads in them.
type Sources struct {
	// Context bounds every later build.
	Context context.Context
	// Secrets has the values that any build took from Secrets.
	Secrets *secret.Set
	// Config has the prices. Clusters are all that it declares.
	Config   *profiles.Config
	Clusters []kube.Cluster

	checkout  *fleet.Checkout
	paths     []string
	mirrors   []string
	workloads []*workload
	// mayCreate has the files of values that a deployer would read, if they were there.
	mayCreate map[string]bool
	// strays has the scalers whose own builds lack their targets, by those with no namespace.
	strays   map[kube.Key][]stray
	kinds    kube.CustomKinds
	warnings finding.List
}

// Request says what to load. With no paths, that is the declared clusters of those names, or all.
type Request struct {
	Paths, Clusters, Dumps []string
	Stdin                  io.Reader
	ConfigFile             string
	Options                builders.Options
}

// Load builds the whole checkout, since an edit may reach any of its builds.
func Load(ctx context.Context, r Request) (*Sources, error) {
	s := &Sources{Context: ctx, Secrets: &secret.Set{}, paths: r.Paths, kinds: kube.CustomKinds{},
		mayCreate: map[string]bool{}, strays: map[kube.Key][]stray{}}
	f, err := fleet.Around(r.Paths, r.ConfigFile, r.Clusters, r.Options)
	if err != nil {
		return nil, err
	}
	f.Secrets, f.Dumps = s.Secrets, r.Dumps
	if slices.Contains(r.Paths, "-") {
		f.Stdin, err = parallel.Await(ctx, func() ([]byte, error) {
			return yaml.ReadAll(r.Stdin, "stdin", yaml.MaxInputBytes)
		})
	}
	if err == nil {
		s.checkout, err = f.Survey(ctx, r.Paths)
	}
	if err != nil {
		return nil, err
	}
	s.Config, s.Clusters, s.mirrors = f.Config, f.Clusters, f.Mirrors()
	if s.Config == nil {
		configs, _ := s.checkout.Named.Configs() // the survey has checked them
		s.Config = append(configs, profiles.Builtin())[0]
	}
	if err := s.findWorkloads(r); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.workloads, func(w *workload) bool { return w.isAsked }) {
		return nil, s.noWorkloadError()
	}
	return s, nil
}

func (s *Sources) noWorkloadError() error {
	fix := "name the files or folders that hold the manifests"
	isDeployer := func(o *kube.Object) bool { return o.Deploys != nil }
	if s.checkout.Named != nil && slices.ContainsFunc(s.checkout.Named.Objects(), isDeployer) && len(s.warnings) == 0 {
		fix = "add --expand to follow Flux and Argo CD to the workloads that they deploy"
	}
	where := cmp.Or(joinNames(s.paths), "the declared clusters")
	return append(s.warnings.Sorted(), finding.Errorf(finding.Position{}, "there is no workload in %s", where).
		WithFix(fix))
}

func (s *Sources) findWorkloads(r Request) error {
	configs := map[string]*profiles.Config{}
	maps.Copy(s.kinds, s.Config.Kinds)
	for _, path := range r.Paths {
		config, err := s.configFor(path, r.ConfigFile, configs)
		if err != nil {
			return err
		}
		maps.Copy(s.kinds, config.Kinds)
	}
	parts := map[*source.Input]*chartParts{}
	for i := range s.checkout.Deployments {
		d := &s.checkout.Deployments[i]
		if d.IsAsked && d.Err != nil {
			s.warnings = append(s.warnings, finding.From(d.Err)...)
		}
		for _, outcome := range d.Input.Outcomes {
			if outcome.Incomplete && (d.IsAsked || s.checkout.AskedAs(outcome.Deployer) != "") {
				s.warnings = append(s.warnings, s.Config.Checks.Apply(outcome.Findings)...)
			}
		}
		objects := make([]*kube.Object, len(d.Items))
		for i, item := range d.Items {
			objects[i] = item.Object
		}
		graph := kube.NewGraph(objects, s.kinds, "").Link()
		s.noteStrays(d, graph)
		for _, node := range slices.DeleteFunc(slices.Clone(graph.Workloads), isNotSizable) {
			w := &workload{Workload: &locate.Workload{Workload: node, Build: d.ID}, deployment: d, graph: graph}
			w.names = s.checkout.Names(*d, node.Object)
			isChosen := len(r.Clusters) == 0 || slices.Contains(r.Clusters, cmp.Or(d.Cluster.Name, kube.InClusterName))
			w.isAsked = d.IsAsked || s.checkout.AskedAs(node.Object) != "" && isChosen
			var err error
			if w.config, err = s.configFor(source.RootFolder(node.Object), r.ConfigFile, configs); err != nil &&
				w.isAsked {
				return err
			}
			if node.IsFromChart() {
				whole := d.Input.Whole()
				if parts[whole] == nil {
					parts[whole] = chartPartsOf(whole)
				}
				s.addRelease(w.Workload, parts[whole])
			}
			s.workloads = append(s.workloads, w)
		}
	}
	return nil
}

// configFor returns the nearest config above a path, unless the user named one. With an error it returns the run's.
func (s *Sources) configFor(path, named string, known map[string]*profiles.Config) (*profiles.Config, error) {
	if named != "" || known[path] != nil {
		return cmp.Or(known[path], s.Config), nil
	}
	file := fleet.FindConfig(path)
	if known[file] == nil && file != "" && source.Canonical(file) != source.Canonical(s.Config.File) {
		config, err := source.ReadConfig(file, "")
		if err != nil {
			return s.Config, err
		}
		known[file] = config
	}
	known[path] = cmp.Or(known[file], s.Config)
	return known[path], nil
}

// Namespaces returns those of the workloads that the user named, with fallback for one that names none.
func (s *Sources) Namespaces(fallback string) []string {
	namespaces := map[string]bool{}
	for _, w := range s.workloads {
		if w.isAsked {
			namespaces[cmp.Or(w.Namespace, w.deployment.Cluster.Namespace, fallback)] = true
		}
	}
	return slices.Sorted(maps.Keys(namespaces))
}
