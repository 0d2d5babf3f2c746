package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/fields"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// location is the part of a source that no override can change.
type location struct {
	RepoURL        string      `json:"repoURL"`
	Path           string      `json:"path"`
	Chart          string      `json:"chart"`
	TargetRevision yaml.Scalar `json:"targetRevision"`
	TagPrefix      string      `json:"tagPrefix"`
	Ref            string      `json:"ref"`
}

// tools says how a source is built. At most one is set.
type tools struct {
	Helm      helmOptions      `json:"helm"`
	Kustomize kustomizeOptions `json:"kustomize"`
	Directory directory        `json:"directory"`
	Plugin    *struct {
		Name string `json:"name"`
	} `json:"plugin"`
}

// An appSource is one source of an application.
type appSource struct {
	*application
	location
	tools
	// index is -1 for spec.source.
	index int
	// top and folder are empty for a chart of a Helm repository.
	top, folder string
	reader      *source.Run
}

// locate returns the line of a field of the source.
func (s *appSource) locate(field string) finding.Position {
	return s.run.Locate(s.Item.Object, s.pathOf(field)...)
}

// pathOf returns the path of a field of the source in its Application.
func (s *appSource) pathOf(field ...string) []string {
	switch {
	case s.index >= 0:
		return append([]string{"spec", "sources", strconv.Itoa(s.index)}, field...)
	case s.spec.Source == nil:
		return append([]string{"spec", "sourceHydrator", "drySource"}, field...)
	}
	return append([]string{"spec", "source"}, field...)
}

func (s *appSource) build(written []byte) (source.Output, error) {
	if source.IsUnknown(s.Path) {
		return source.Output{}, source.Unseen(source.FixCommitValue, "only the cluster knows its path")
	}
	written = withoutEmptyTools(written)
	if s.isArtifact() && !s.isOCIChart(written) || !s.isArtifact() && s.Chart == "" {
		var err error
		if written, err = s.open(written); err != nil || s.reader.WillCreate(s.folder) {
			return source.Output{}, err
		}
	}
	if err := json.Unmarshal(written, &s.tools); err != nil {
		return source.Output{}, fmt.Errorf("a source is malformed: %w; correct it", err)
	}
	root, _ := yaml.ParseOne("", written) // it was decoded
	uses := func(tool string) bool { return !yaml.IsNull(yaml.Get(root, tool)) }
	usesHelm := uses("helm")
	usesKustomize := uses("kustomize")
	usesDirectory := uses("directory")
	used := []bool{usesHelm, usesKustomize, usesDirectory, s.Plugin != nil}
	used = slices.DeleteFunc(used, func(set bool) bool { return !set })
	switch {
	case len(used) > 1:
		return source.Output{}, errors.New(
			"a source has more than one of helm, kustomize, directory and plugin; keep one, as Argo CD requires")
	case s.Plugin != nil && s.Plugin.Name == "vpagen":
		fix := "if its own config covers them, annotate it with " + keys.Ignore + ": " + checks.UnseenWorkloads.Name
		return source.Output{}, source.Unseen(fix, "the vpagen plugin renders their VPAs in the app itself")
	case s.Plugin != nil:
		return source.Output{}, source.Unseen(source.FixListUnderTargets, "the plugin %.100q builds it", s.Plugin.Name)
	case usesHelm, s.folder == "":
		return s.buildChart()
	case usesKustomize, !usesDirectory && kustomize.FileIn(&s.reader.Disk, s.folder) != "":
		return s.buildKustomization()
	case !usesDirectory && s.reader.Has(filepath.Join(s.folder, helm.ChartFile)):
		return s.buildChart()
	}
	return s.Directory.read(s.reader, s.folder, s.Step)
}

// kustomizeSwitches do not select kustomize by themselves.
const kustomizeSwitches = "forceCommonLabels forceCommonAnnotations commonAnnotationsEnvsubst labelWithoutSelector " +
	"labelIncludeTemplates"

// withoutEmptyTools drops the options that say nothing, as Argo CD does before it chooses a tool.
func withoutEmptyTools(written []byte) []byte {
	root, _ := yaml.ParseOne("", written) // it was decoded
	for _, tool := range []string{"helm", "kustomize", "directory"} {
		isSet := false
		for key, value := range yaml.Pairs(yaml.Get(root, tool)) {
			hasKeys := yaml.IsMap(value) &&
				(len(value.Content) > 0 && key.Value != "jsonnet" || key.Value == "valuesObject")
			isSet = isSet || (hasKeys || fields.IsSet(value)) && !fields.Has(kustomizeSwitches, key.Value)
		}
		if !isSet {
			yaml.Delete(root, tool)
		}
	}
	text, _ := yaml.JSON(root, yaml.Modern) // it was JSON
	return text
}

// isOCIChart reports whether an artifact is known for a chart before it is opened, so that a chart's mirror can stand
// for it.
func (s *appSource) isOCIChart(written []byte) bool {
	if path.Clean(s.Path) != "." || s.run.Mirror(s.RepoURL) != "" {
		return false
	}
	root, _ := yaml.ParseOne("", written) // it was decoded
	return s.Chart != "" || yaml.Get(root, "helm") != nil || helm.HasMirror(s.run, helm.AsChart(s.artifact()))
}

// open finds the source's folder, and returns the source with that folder's overrides.
func (s *appSource) open(written []byte) (_ []byte, err error) {
	if s.top, err = s.location.top(s.run); err != nil {
		return nil, err
	}
	s.reader = s.run.Within(s.top)
	s.folder = filepath.Join(s.top, s.Path)
	if !s.reader.IsDir(s.folder) && !s.reader.WillCreate(s.folder) {
		return nil, finding.Errorf(s.locate("path"), "its path %.200s is no folder of the repository at %s",
			s.Path, s.reader.DisplayPath(s.top)).
			WithFix("correct it; it starts at the top of the repository")
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.Item.Name + ".yaml"} {
		file := filepath.Join(s.folder, name)
		if !s.reader.Has(file) {
			continue
		}
		s.Step.Files = append(s.Step.Files, s.reader.DisplayPath(file))
		patch, err := s.reader.ReadFile(file)
		if err == nil {
			patch, err = sigsyaml.YAMLToJSON(patch)
		}
		if err == nil && string(patch) != "null" {
			root, _ := yaml.ParseOne("", patch) // it is JSON
			holder := &kube.Object{Ref: s.Item.Ref, Position: finding.Position{File: s.reader.DisplayPath(file)}}
			s.findings = append(s.findings, s.reader.WarnOfGaps(holder, sourceFields.Gaps(root))...)
			written, err = override(written, root)
		}
		if err != nil {
			return nil, finding.From(err).At(finding.Position{File: s.reader.DisplayPath(file)})
		}
	}
	return written, nil
}

// override lays a patch over a source. Argo CD decodes the result into the source that it had, so a null removes
// nothing but a key within valuesObject.
func override(written []byte, patch *yaml.Node) ([]byte, error) {
	var clean func(n *yaml.Node)
	clean = func(n *yaml.Node) {
		dropNulls(n)
		for key, value := range yaml.Pairs(n) {
			if key.Value != "valuesObject" {
				clean(value)
			}
		}
	}
	clean(patch)
	text, err := yaml.JSON(patch, yaml.Modern)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(written, text)
}

// expand fills in Argo CD's build environment. A revision is not known before it is committed.
func (s *appSource) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if strings.HasPrefix(name, "ARGOCD_APP_REVISION") {
			return source.Unknown
		}
		return map[string]string{
			"$":                                 "$",
			"ARGOCD_APP_NAME":                   s.Item.Name,
			"ARGOCD_APP_NAMESPACE":              s.spec.Destination.Namespace,
			"ARGOCD_APP_PROJECT_NAME":           s.spec.Project,
			"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
			"ARGOCD_APP_SOURCE_PATH":            s.Path,
			"ARGOCD_APP_SOURCE_TARGET_REVISION": string(s.TargetRevision),
		}[name]
	})
}
