package helm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// cacheFormat changes when an entry comes to hold something else.
const cacheFormat = "4"

// documents returns the render, from the cache if it can. No Secret is ever cached.
func (c call) documents() ([]*manifest.Document, error) {
	helm, err := findHelm(c.run)
	if err != nil {
		return nil, err
	}
	key := cache.Key(cacheFormat, helm.version, c.chart.digest, c.Name,
		fmt.Sprint(c.InExpansion, c.InKustomization, c.sealed),
		cache.Key(c.flags...), cache.Key(c.values...), digestOf(c.files))
	documents, err := source.Once(c.run, "render "+key, func() ([]*manifest.Document, error) {
		if documents, err := c.cached(key); err == nil {
			return documents, nil
		}
		return c.render(helm, key)
	})
	return manifest.Clone(documents), err
}

var errNotCached = errors.New("it is not in the cache")

func (c call) cached(key string) ([]*manifest.Document, error) {
	content, found := cache.Renders.Get(key)
	if !found {
		return nil, errNotCached
	}
	return source.Once(c.run, "stored "+string(content), func() ([]*manifest.Document, error) {
		if data, found := cache.Renders.Get(string(content)); found {
			if stored, ok := manifest.Load(data); ok {
				return c.run.ParseStored(outputName, stored)
			}
		}
		return nil, errNotCached
	})
}

// render runs helm, and stores what may be stored under the key.
func (c call) render(helm program, key string) ([]*manifest.Document, error) {
	text, err := c.template(helm)
	// Some charts refuse to render unless the cluster has a CRD that they use, as it must if they are deployed.
	if _, refused := errors.AsType[helmError](err); refused && c.InExpansion {
		if checked := checkedAPIVersions(c.chart.files); checked != "" {
			text, err = c.template(helm, "--api-versions="+checked)
		}
	}
	if err != nil {
		return nil, err
	}
	documents, err := c.parse(text)
	if err != nil {
		return nil, err
	}
	isSecret := func(item *manifest.Item) bool { return item.GroupKind() == kube.SecretKind }
	if c.Sensitive || !c.InExpansion && slices.ContainsFunc(manifest.Items(documents), isSecret) {
		return documents, nil
	}
	var kept yaml.Stream
	for _, document := range documents {
		if c.InExpansion && !c.InKustomization && isDefinition(document) {
			kept.Add(withoutSchemas(document.Items[0]))
		} else if err := document.AppendTo(&kept, isSecret); err != nil {
			return nil, err
		}
	}
	// Many calls give the same text, as a first install and an upgrade mostly do, so a key only leads to that.
	content := cache.Key([]byte(cacheFormat), kept.Bytes())
	if _, isStored := cache.Renders.Get(content); !isStored {
		c.run.Store(cache.Renders, content, manifest.Store(kept.Bytes()))
	}
	c.run.Store(cache.Renders, key, []byte(content))
	return documents, nil
}
