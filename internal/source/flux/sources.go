package flux

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// The kinds of source.
const (
	sourceGroup      = "source.toolkit.fluxcd.io"
	gitRepository    = "GitRepository"
	ociRepository    = "OCIRepository"
	bucket           = "Bucket"
	helmRepository   = "HelmRepository"
	helmChart        = "HelmChart"
	externalArtifact = "ExternalArtifact"
)

// bootstrap is the name, and the namespace, of the GitRepository from which Flux manages itself.
const bootstrap = "flux-system"

// maxNesting bounds sources that are made of other sources, and ends a cycle of them.
const maxNesting = 8

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// in returns the reference with the namespace of the object that holds it, unless it has its own.
func (r reference) in(namespace string) reference {
	r.Namespace = cmp.Or(r.Namespace, namespace)
	return r
}

func (r reference) key() kube.Key {
	return kube.Key{GroupKind: sourceKind(r.Kind), Namespace: r.Namespace, Name: r.Name}
}

func (r reference) isBootstrap() bool { return r.Kind == gitRepository && r.Name == bootstrap }

func (r reference) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// sourceSpec has the fields of every kind of source.
type sourceSpec struct {
	URL      string `json:"url"`
	Insecure bool   `json:"insecure"`
	Ref      struct {
		Digest string      `json:"digest"`
		SemVer yaml.Scalar `json:"semver"`
		Filter string      `json:"semverFilter"`
		Tag    yaml.Scalar `json:"tag"`
		Commit yaml.Scalar `json:"commit"`
		Name   string      `json:"name"`
		Branch yaml.Scalar `json:"branch"`
	} `json:"ref"`
	LayerSelector struct {
		MediaType string `json:"mediaType"`
		Operation string `json:"operation"`
	} `json:"layerSelector"`
	RecurseSubmodules bool     `json:"recurseSubmodules"`
	SparseCheckout    []string `json:"sparseCheckout"`
	Ignore            string   `json:"ignore"`
	Include           []struct {
		Repository reference `json:"repository"`
		FromPath   string    `json:"fromPath"`
		ToPath     string    `json:"toPath"`
	} `json:"include"`
}

// ref returns a GitRepository's, by Flux's precedence. It is empty if none is set.
func (s sourceSpec) ref() string {
	in := func(prefix string, name yaml.Scalar) string {
		if name == "" {
			return ""
		}
		return prefix + string(name)
	}
	r := s.Ref
	return cmp.Or(string(r.Commit), r.Name, string(r.SemVer), in("refs/tags/", r.Tag), in("refs/heads/", r.Branch))
}

func (s sourceSpec) revision() source.Revision {
	v := source.Revision{URL: s.URL, Ref: s.ref(), Submodules: s.RecurseSubmodules}
	if v.Ref != "" && v.Ref == string(s.Ref.SemVer) {
		v.Syntax = source.ThreeParts
	}
	return v
}

func (s sourceSpec) artifact() source.Artifact {
	return source.Artifact{
		URL: s.URL, Digest: s.Ref.Digest, Range: string(s.Ref.SemVer), Tag: string(s.Ref.Tag),
		Syntax: source.ThreeParts, Filter: s.Ref.Filter, HelmTags: s.LayerSelector.MediaType == source.ChartLayer,
		Layer: s.LayerSelector.MediaType, PlainHTTP: s.Insecure,
	}
}

// findSource returns no item if nothing in view makes the source.
func (d deployer) findSource(ref reference) (item *manifest.Item, spec sourceSpec, err error) {
	find := d.Find
	if ref.isBootstrap() {
		find = d.FindOptional
	}
	item, err = find(ref.key())
	if item != nil {
		spec, err = source.DecodeSpec[sourceSpec](item)
	}
	return item, spec, err
}

func notInView(ref reference, mirror string) error {
	fix := "add that to the paths, or pass --mirror " + mirror + "=PATH"
	return source.Unseen(fix, "its source, %s, is not in view", ref)
}

// An artifact is the files of a source.
type artifact struct {
	// top is Canonical, and name is what findings call it.
	top, name string
	filter    *source.Filter
}

// reader returns a run that sees only the artifact's files.
func (a artifact) reader(run *source.Run) *source.Run {
	within := run.Within(a.top)
	within.Filter = a.filter
	return within
}

// resolve returns a path of the artifact. Like Flux's, it cannot leave by "..".
func (a artifact) resolve(name string) string { return filepath.Join(a.top, path.Clean("/"+name)) }

// artifactOf returns the files of a source, which should have the path mustHave.
func (d deployer) artifactOf(ref reference, mustHave string, depth int) (artifact, error) {
	if depth > maxNesting {
		return artifact{}, fmt.Errorf("its sources nest deeper than the limit of %d; check them for a cycle",
			maxNesting)
	}
	if ref.Kind == externalArtifact {
		return d.generatedArtifact(ref, depth)
	}
	item, spec, err := d.findSource(ref)
	if err != nil {
		return artifact{}, err
	}
	top, err := d.topOf(ref, item, spec, mustHave)
	if err != nil {
		return artifact{}, err
	}
	a, err := d.packed(top, spec)
	if err != nil {
		return a, err
	}
	return d.withIncludes(a, ref, spec, depth)
}

func (d deployer) packed(top string, spec sourceSpec) (a artifact, err error) {
	a = artifact{top: top, name: d.run.Within(top).DisplayPath(top)}
	if spec.LayerSelector.Operation != "copy" {
		a.filter, err = filterOf(d.run, top, spec)
	}
	return a, err
}

// topOf returns the Canonical folder with a source's files. Its item is nil if it is not in view.
func (d deployer) topOf(ref reference, item *manifest.Item, spec sourceSpec, mustHave string) (string, error) {
	switch mirror := d.run.Mirror(cmp.Or(spec.URL, ref.Name)); {
	case mirror != "":
		return d.run.Unpack(mirror)
	case d.isCheckout(ref, item, spec):
		return d.run.Checkout(mustHave), nil
	case ref.Kind == bucket && item != nil:
		return "", d.run.NeedsMirror(ref.Name)
	case spec.URL == "":
		return "", notInView(ref, ref.Name)
	case ref.Kind == ociRepository:
		return d.run.Artifact(spec.artifact())
	}
	revision := spec.revision()
	if revision.Ref == "" && !d.run.IsOwn(spec.URL) {
		revision.Ref = "refs/heads/master"
	}
	return d.run.Repository(revision)
}

// isCheckout reports whether Flux manages itself from a source. An artifact or a bucket may have any folder at its
// top, so it counts only if the path that its FluxInstance syncs is one of the checkout's.
func (d deployer) isCheckout(ref reference, item *manifest.Item, spec sourceSpec) bool {
	if ref.Kind == gitRepository {
		return ref.isBootstrap() && (item == nil || ref.Namespace == bootstrap) || d.isLikeBootstrap(spec)
	}
	if item == nil || !isMadeBy(item, kube.FluxInstanceKind) {
		return false
	}
	instance, _ := d.Find(item.Deployers()[0].Key(ref.Namespace)) // it has been built
	if instance == nil {
		return false
	}
	start := path.Clean("/" + yaml.Text(instance.Tree(), "spec", "sync", "path"))
	return start != "/" && d.run.Anywhere().IsDir(filepath.Join(d.run.Checkout(start), start))
}

func (d deployer) isLikeBootstrap(other sourceSpec) bool {
	ref := reference{Kind: gitRepository, Namespace: bootstrap, Name: bootstrap}
	// The error is dropped so that the build does not wait: this source is in the paths, or not in view at all.
	_, spec, _ := d.findSource(ref)
	return source.SameRepository(spec.URL, other.URL) && spec.ref() == other.ref()
}

// withIncludes lays the repositories that a GitRepository includes over its own files.
func (d deployer) withIncludes(own artifact, ref reference, spec sourceSpec, depth int) (artifact, error) {
	if len(spec.Include) == 0 {
		return own, nil
	}
	copies := []copySpec{{source: own, pattern: "**"}}
	for _, include := range spec.Include {
		included := reference{Kind: gitRepository, Namespace: ref.Namespace, Name: include.Repository.Name}
		other, err := d.artifactOf(included, include.FromPath, depth+1)
		if err != nil {
			return artifact{}, err
		}
		pattern := strings.TrimPrefix(path.Join("/", include.FromPath, "**"), "/")
		to := cmp.Or(include.ToPath, include.Repository.Name)
		copies = append(copies, copySpec{source: other, pattern: pattern, to: to})
	}
	return assemble(d.run, ref, copies)
}
