package applier

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vpagen/vpagen/applier/internal/objects"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Source is where rendered manifests come from. Get one from FromBytes, FromPaths or FromResult.
type Source struct {
	read func(context.Context, manifest.Reader) (*source.Input, error)
	// isSingle is false for several paths. A slow stdin may then follow a file, so the input may still be
	// arriving when parsing starts.
	isSingle bool
}

// FromBytes reads a YAML or JSON stream. Errors name file as their place.
func FromBytes(file string, data []byte) Source {
	read := func(_ context.Context, r manifest.Reader) (*source.Input, error) {
		documents, err := r.Read(file, data)
		return source.FromDocuments(file, documents), cmp.Or(err, manifest.CheckWhole(file, documents))
	}
	return Source{read: read, isSingle: true}
}

// FromPaths reads files, folders and kustomizations, and stdin for the path "-".
func FromPaths(stdin io.Reader, paths ...string) Source {
	read := func(ctx context.Context, r manifest.Reader) (*source.Input, error) {
		return source.Loader{Reader: r, Builders: []source.Builder{kustomize.Builder{}}, Stdin: stdin}.Load(ctx, paths)
	}
	return Source{read: read, isSingle: len(paths) == 1}
}

// FromResult takes the VPAs of a render. A render that failed is refused with its findings,
// since it may lack VPAs that are wanted.
func FromResult(result fn.Result) Source {
	read := func(ctx context.Context, r manifest.Reader) (*source.Input, error) {
		if result.Failed() {
			return nil, finding.List(result.Findings)
		}
		text, err := stream.WriteVPAs(result.VPAs())
		if err != nil {
			return nil, err
		}
		return FromBytes("rendered VPAs", text).read(ctx, r)
	}
	return Source{read: read, isSingle: true}
}

// An input is a source's objects, sorted by what is done with them.
type input struct {
	// objects has everything that is meant for a cluster.
	objects []*kube.Object
	wanted  []*vpa.VPA
	// others is empty unless they are to be applied.
	others    []*unstructured.Unstructured
	namespace string
	warnings  finding.List
}

// load reads the source. It calls parsing, maybe many times and concurrently, once all the input has arrived.
func (s Source) load(ctx context.Context, namespace string, all bool, parsing func()) (*input, error) {
	in := &input{namespace: namespace}
	if s.read == nil {
		return in, nil
	}
	loaded, err := s.read(ctx, manifest.Reader{Keep: func(o *kube.Object) bool {
		if s.isSingle {
			parsing()
		}
		return all || o.IsManagedVPA()
	}})
	if slices.ContainsFunc(finding.From(err), manifest.IsCut) {
		return nil, GuardUnrendered.refuse(err)
	}
	if err != nil {
		return nil, err
	}
	in.warnings = loaded.Findings
	items := manifest.Items(loaded.Documents)
	if err := validateComplete(items); err != nil {
		return nil, err
	}
	wanted := make([]*vpa.VPA, len(items))
	others := make([]*unstructured.Unstructured, len(items))
	errs := make([]error, len(items))
	parallel.Compute(len(items), func(i int) {
		switch item := items[i]; {
		case item.IsLocalConfig():
		case item.IsManagedVPA():
			wanted[i], errs[i] = readVPA(item, namespace)
		case all:
			others[i], errs[i] = readOther(item)
		}
	})
	var problems finding.List
	for i, item := range items {
		if errs[i] != nil {
			problems = append(problems, item.Errorf(item.Position, "%v", errs[i]))
		}
		if !item.IsLocalConfig() {
			in.objects = append(in.objects, item.Object)
		}
		if wanted[i] != nil {
			in.wanted = append(in.wanted, wanted[i])
		} else if others[i] != nil {
			in.others = append(in.others, others[i])
		}
	}
	return in, problems.Err()
}

// readVPA keeps only what a render writes, so that the output of kubectl get applies as well.
func readVPA(item *manifest.Item, namespace string) (*vpa.VPA, error) {
	if item.Name == "" {
		return nil, errors.New("metadata.name is missing; render it again")
	}
	spec, err := yaml.JSON(yaml.Get(item.Node, "spec"), yaml.Modern)
	meta := metav1.ObjectMeta{
		Namespace:   cmp.Or(item.Namespace, namespace),
		Name:        item.Name,
		Labels:      maps.Clone(item.Labels),
		Annotations: maps.Clone(item.Annotations),
	}
	delete(meta.Labels, keys.PartOf)
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	v := vpa.New(meta, spec)
	if v.Annotations[keys.ResumeMode] != "" && v.Mode == vpa.ModeOff {
		v = vpa.New(meta, v.Resumed())
	}
	v.ForgetPause()
	return v, err
}

func readOther(item *manifest.Item) (*unstructured.Unstructured, error) {
	dialect := yaml.Kubectl
	if item.VPA != nil {
		dialect = yaml.Modern
	}
	text, err := yaml.JSON(item.Node, dialect)
	if err != nil {
		return nil, err
	}
	var o unstructured.Unstructured
	if o.UnmarshalJSON(text) != nil {
		// The library's error quotes the whole object, which may be a Secret.
		return nil, errors.New("its apiVersion or kind is malformed; correct them")
	}
	return objects.WithoutServerFields(&o), nil
}
