package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/child"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// An Artifact names an archive in an OCI registry, by the first that is set of Digest, Range and Tag.
type Artifact struct {
	URL, Digest, Range, Tag string
	// Syntax and Filter, a regular expression, say which tags the Range chooses from.
	Syntax Syntax
	Filter string
	// HelmTags is true if a tag has an underscore for a version's plus.
	HelmTags bool
	// Layer is the media type of the one to take. By default, that is the first.
	Layer     string
	PlainHTTP bool
}

// The media types of a chart's layers.
const (
	ChartLayer      = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	provenanceLayer = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

// Version returns the digest, the range or the tag that counts.
func (a Artifact) Version() string { return cmp.Or(a.Digest, a.Range, a.Tag, "latest") }

func (a Artifact) String() string { return WithoutLogin(a.URL) + "@" + a.Version() }

// isFixed is true if it means the same tomorrow, as a tag that is a whole version does by convention.
func (a Artifact) isFixed() bool {
	return a.Digest != "" || ThreeParts.Parse(strings.ReplaceAll(a.Version(), "_", "+")) != nil
}

// Pull returns an artifact's files. What is fixed is downloaded once, and cached if check accepts it.
// Offline, a tag means what it last did, and the error is ErrOffline if it was never pulled.
func (r *Run) Pull(a Artifact, check func(Files) error) (Files, error) {
	key := cache.Key(a.String(), a.Filter, a.Layer, fmt.Sprint(a.Range != "", a.Syntax, a.HelmTags))
	archive, cached := cache.Charts.Get(key)
	if cached && (r.Offline || a.isFixed()) {
		return ReadArchive(a.String(), archive)
	}
	repository, err := remote.NewRepository(strings.Trim(strings.TrimPrefix(WithoutLogin(a.URL), "oci://"), "/"))
	if err != nil {
		return nil, err
	}
	err = r.Download(a.URL, DownloadTimeout, func(ctx context.Context) (err error) {
		repository.Client, repository.PlainHTTP = r.registryClient(), a.PlainHTTP
		archive, err = a.download(ctx, repository)
		// Container engines do not require TLS on this machine either.
		if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(a.URL) {
			repository.PlainHTTP = true
			archive, err = a.download(ctx, repository)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	files, err := ReadArchive(a.String(), archive)
	if err == nil {
		err = check(files)
	}
	if err == nil {
		r.Store(cache.Charts, key, archive)
	}
	return files, err
}

func isLoopback(url string) bool {
	host := strings.Trim(parseAddress(url).host, "[]")
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// registryClient has the logins of helm, and then those of Docker, as helm itself does.
func (r *Run) registryClient() *auth.Client {
	client, _ := Once(r, "registry client", func() (*auth.Client, error) {
		var stores []credentials.Store
		add := func(store *credentials.DynamicStore, err error) {
			if err == nil {
				stores = append(stores, store)
			}
		}
		if path, err := exec.LookPath("helm"); err == nil {
			file, _ := r.Output(r.ctx, child.Command{Path: path}, "env", "HELM_REGISTRY_CONFIG")
			add(credentials.NewStore(strings.TrimSpace(string(file)), credentials.StoreOptions{}))
		}
		add(credentials.NewStoreFromDocker(credentials.StoreOptions{}))
		logins := credentials.NewStoreWithFallbacks(credentials.NewMemoryStore(), stores...)
		return &auth.Client{Client: httpClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}, nil
	})
	return client
}

// download checks the manifest and the layer against their digests.
func (a Artifact) download(ctx context.Context, repository *remote.Repository) ([]byte, error) {
	reference := strings.ReplaceAll(a.Version(), "+", "_")
	if a.Digest == "" && a.Range != "" {
		tags, err := registry.Tags(ctx, repository)
		if err == nil {
			reference, err = a.choose(tags)
		}
		if err != nil {
			return nil, err
		}
	}
	_, text, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
	var manifest ocispec.Manifest
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return layer.MediaType == a.Layer || a.Layer == "" && layer.MediaType != provenanceLayer
	})
	switch {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, fmt.Errorf("%s has no layer of %s", reference, cmp.Or(a.Layer, "any type"))
	case manifest.Layers[i].Size > yaml.MaxInputBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", yaml.MaxInputBytes>>20)
	}
	return content.FetchAll(ctx, repository, manifest.Layers[i])
}

func (a Artifact) choose(tags []string) (string, error) {
	filter, err := regexp.Compile(a.Filter)
	if err != nil {
		return "", err
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return !filter.MatchString(tag) })
	versions := slices.Clone(tags)
	for i := range versions {
		if a.HelmTags {
			versions[i] = strings.ReplaceAll(versions[i], "_", "+")
		}
	}
	if i := a.Syntax.Highest(versions, a.Range); i >= 0 {
		return tags[i], nil
	}
	return "", fmt.Errorf("no tag is in the range %.60q", a.Range)
}

// Artifact returns the Canonical top of an artifact's files: its mirror, or a downloaded copy. A chart is taken out
// of its folder. The error is only a warning if the run may not download.
func (r *Run) Artifact(a Artifact) (string, error) {
	if mirror := r.Mirror(a.URL); mirror != "" {
		return r.Unpack(mirror)
	}
	if IsUnknown(a.URL, a.Version()) {
		return "", Unseen(FixCommitValue, "only the cluster knows its source")
	}
	top, err := Once(r, fmt.Sprintf("artifact %#v", a), func() (string, error) {
		files, err := r.Pull(a, func(Files) error { return nil })
		if err != nil {
			return "", err
		}
		if inner := files.WithoutTop(); inner["Chart.yaml"] != nil && a.HelmTags {
			files = inner
		}
		top, err := r.Write(files, nil)
		r.originals.Store(top, a.String())
		return top, err
	})
	if err == nil {
		return top, nil
	}
	url := WithoutLogin(a.URL)
	r.Want("mirrors", url)
	if errors.Is(err, ErrOffline) {
		return "", Unseen("run once without --offline, or pass --mirror "+url+"=PATH with a copy of it",
			"%.200s is not in the cache", a)
	}
	return "", finding.Errorf(finding.Position{}, "%.200s cannot be downloaded: %.600v", a, err).
		WithFix("check helm's login to the registry, or give it a copy under mirrors in the config")
}
