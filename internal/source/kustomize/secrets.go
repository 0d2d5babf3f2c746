package kustomize

import (
	"bytes"
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// secrets follows the values of Secrets through a build. Only a replacement or a variable can copy one into another
// object, and kustomize does not say where to. So all objects of such a build count as sensitive.
type secrets struct {
	// files has the texts that may hold a Secret, and values what generators put into one.
	files  [][]byte
	values []string
	// sources has the paths of what generators read.
	sources []string
	copied  bool
}

// noteSecrets reads a kustomization. Its literals are kept out of kustomize's errors in any case.
func (d *disk) noteSecrets(k *types.Kustomization, folder string) {
	for _, generator := range k.SecretGenerator {
		for _, literal := range generator.LiteralSources {
			d.run.MarkSecret(withoutKey(literal))
		}
		var files entries
		files.addData(generator.KvPairSources)
		for _, file := range files {
			path := d.asGiven(source.Resolve(folder, file.text))
			d.secrets.sources = append(d.secrets.sources, d.run.DisplayPath(path))
			data, _ := d.run.ReadFile(path) // kustomize will say what is wrong
			d.secrets.values = append(d.secrets.values, string(data))
			for line := range strings.Lines(string(data)) {
				d.secrets.values = append(d.secrets.values, withoutKey(strings.TrimSpace(line)))
			}
		}
	}
}

// read notes a file that kustomize reads, or a text within one.
func (s *secrets) read(data []byte, as role) {
	if bytes.Contains(data, []byte(kube.SecretKind.Kind)) {
		s.files = append(s.files, data)
	}
	mayCopy := bytes.Contains(data, []byte("source")) || bytes.Contains(data, []byte("objref"))
	if !mayCopy || as != asOther && as != asPluginConfig {
		return
	}
	roots, _ := yaml.ParseWithinLimits("", data) // that is checked elsewhere
	for _, root := range roots {
		for n := range yaml.Walk(root) {
			from := cmp.Or(yaml.Get(n, "source"), yaml.Get(n, "objref"))
			isReplacement := yaml.Get(n, "targets") != nil || yaml.Get(n, "objref") != nil
			// A source with no kind selects any.
			if isReplacement && yaml.IsMap(from) {
				kind := yaml.Text(from, "kind")
				s.copied = s.copied || kind == "" || kind == kube.SecretKind.Kind
			}
			if n != root && strings.Contains(n.Value, "replacements") {
				s.read([]byte(n.Value), as)
			}
		}
	}
}

// mark reports whether the build may have copied a Secret's value, and then keeps all those out of what is printed.
func (s *secrets) mark(run *source.Run) bool {
	if !s.copied {
		return false
	}
	for _, value := range s.values {
		run.MarkSecret(value)
	}
	for _, data := range s.files {
		roots, _ := yaml.ParseWithinLimits("", data)
		for _, root := range roots {
			run.MarkSecretsIn(root)
		}
	}
	return true
}
