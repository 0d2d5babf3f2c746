package kustomize

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// removeOwnTransformers removes vpagen from a kustomization's transformers: this run takes its place, and its config.
func (d *disk) removeOwnTransformers(k *types.Kustomization, folder, file string) {
	k.Transformers = slices.DeleteFunc(k.Transformers, func(text string) bool {
		config, found := d.readTransformer(folder, file, text)
		if !found {
			return false
		}
		root, err := yaml.ParseOne(config.File, config.Data)
		if err != nil && bytes.Contains(config.Data, []byte(kube.ConfigKind.Kind)) {
			_ = d.report(err)
		}
		if !isVpagen(root) {
			return false
		}
		// Flux lifts the load restriction, but does not run vpagen.
		if path := source.Resolve(folder, text); d.run.Has(path) && !d.run.IsDir(path) &&
			!source.Contains(folder, path) {
			d.reportOutside(file, text)
		}
		config.Rank = source.InBaseTransformer
		if len(d.levels) == 1 {
			config.Rank = source.InTransformer
		}
		d.output.Configs = append(d.output.Configs, config)
		return true
	})
}

// readTransformer returns the config that an entry stands for.
// It leaves what is missing or broken for kustomize to report.
func (d *disk) readTransformer(folder, kustomization, text string) (_ source.Offer, found bool) {
	if root, _ := yaml.ParseOne("", []byte(text)); yaml.IsMap(root) || strings.Contains(text, "\n") {
		return source.Offer{File: kustomization + " (inline transformer)", Data: []byte(text)}, true
	}
	path := source.Resolve(folder, text)
	file := d.run.DisplayPath(d.asGiven(path))
	info, err := d.run.Stat(path)
	switch {
	case err != nil:
		return source.Offer{}, false
	case info.IsDir():
		data, err := d.buildTransformer(d.asGiven(path))
		return source.Offer{File: file + " (as built)", Data: data}, err == nil
	}
	data, err := d.run.ReadFile(d.asGiven(path))
	d.output.Files = append(d.output.Files, file)
	return source.Offer{File: file, Data: data}, err == nil
}

func (d *disk) buildTransformer(folder string) ([]byte, error) {
	if _, err := scanInclusions(&d.run.Disk, folder); err != nil {
		return nil, err
	}
	inner := newDisk(d.Builder, d.lock, d.run, folder)
	inner.forPlugin = true
	built, err := inner.build()
	d.output.Files = append(d.output.Files, inner.output.Files...)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// isVpagen goes by the config's kind, or by the exact name of the program or image that it runs.
func isVpagen(config *yaml.Node) bool {
	ref := finding.Ref{APIVersion: yaml.Text(config, "apiVersion"), Kind: yaml.Text(config, "kind")}
	if kube.GroupKindOf(ref) == kube.ConfigKind {
		return true
	}
	annotation := yaml.Text(config, "metadata", "annotations", "config.kubernetes.io/function")
	function, _ := yaml.ParseOne("", []byte(annotation))
	program := strings.TrimSuffix(path.Base(filepath.ToSlash(yaml.Text(function, "exec", "path"))), ".exe")
	image, _, _ := strings.Cut(yaml.Text(function, "container", "image"), "@")
	image, _, _ = strings.Cut(path.Base(image), ":")
	return program == "vpagen" || image == "vpagen"
}

func (d *disk) reportOutside(kustomization, transformer string) {
	_ = d.report(finding.Errorf(finding.Position{File: kustomization},
		"the transformer %s is not in or below this folder, so kustomize refuses it", transformer).
		WithFix("move it here, or list a folder whose own kustomization has it under resources"))
}
