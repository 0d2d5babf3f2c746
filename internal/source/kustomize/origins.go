package kustomize

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// kustomize renames objects, and says at most which file each came from. So each object and each patch gets an
// annotation, its mark, as it is read. The marks are removed after the build. kustomize keeps annotations with this
// prefix even through a patch that replaces all of them.
const (
	markPrefix = "internal.config.kubernetes.io/vpagen-"
	// originMark's value is an index in origins. A patch has its index in the key, so that several add up.
	originMark = markPrefix + "origin"
	patchMark  = markPrefix + "patch-"
	// addedMark says that the object had no annotations before it was marked.
	addedMark = markPrefix + "added"
)

// origins has one for each object or patch that was read.
type origins []kube.Origin

// mark returns a file with a mark on each object. It splices text, since encoding the tree again could change
// values. What does not parse is left for kustomize to refuse.
func (o *origins) mark(text []byte, as role, originOf func(finding.Ref) kube.Origin) (marked []byte) {
	for _, chunk := range yaml.Split(text) {
		root, _ := yaml.Parse(chunk.Text, finding.Position{Line: 1})
		inserter := yamledit.NewInserter(chunk.Text)
		all := objectsIn(root)
		// Items of a list may share their annotations by an alias, and one mark cannot stand for both.
		users := map[*yaml.Node]int{}
		for _, n := range all {
			users[yaml.Get(n, "metadata", "annotations")]++
		}
		for _, n := range all {
			index := strconv.Itoa(len(*o))
			key := originMark
			if as == asPatch {
				key = patchMark + index
			}
			marks := []string{fmt.Sprintf("%q: %q", key, index)}
			if as == asChart {
				// kustomize's namespace field skips objects with this annotation.
				marks = append(marks, fmt.Sprintf(`%q: "true"`, konfig.HelmGeneratedAnnotation))
			}
			annotations := yaml.Get(n, "metadata", "annotations")
			if (annotations == nil || users[annotations] == 1) && annotate(inserter, n, as, marks) {
				*o = append(*o, originOf(kube.RefOf(n)))
			}
		}
		marked = append(marked, inserter.Bytes()...)
	}
	return marked
}

// originsIn gives each object of a file its origin.
func originsIn(step *kube.Step, file string, written []*kube.Object) func(finding.Ref) kube.Origin {
	byRef := make(map[finding.Ref]*kube.Object, len(written))
	for _, object := range written {
		byRef[object.Ref] = object
	}
	return func(ref finding.Ref) kube.Origin {
		fallback := &kube.Object{Ref: ref, Position: finding.Position{File: file}}
		return kube.Origin{Step: step, Written: cmp.Or(byRef[ref], fallback)}
	}
}

func objectsIn(n *yaml.Node) (objects []*yaml.Node) {
	if !strings.HasSuffix(yaml.Text(n, "kind"), "List") || yaml.Get(n, "items") == nil {
		return []*yaml.Node{n}
	}
	for _, item := range yaml.Elements(n, "items") {
		objects = append(objects, objectsIn(item)...)
	}
	return objects
}

func annotate(inserter *yamledit.Inserter, object *yaml.Node, as role, marks []string) bool {
	metadata := yaml.Get(object, "metadata")
	inFlow := fmt.Sprintf(`{%s, %q: ""}`, strings.Join(marks, ", "), addedMark)
	switch annotations := yaml.Get(metadata, "annotations"); {
	case yaml.IsMap(annotations):
		for _, mark := range marks {
			if !inserter.Add(annotations, mark) {
				return false
			}
		}
		return true
	case annotations == nil:
		return yaml.IsMap(metadata) && inserter.Add(metadata, `"annotations": `+inFlow)
	default:
		// In a patch, a null removes all annotations.
		return as != asPatch && yaml.IsNull(annotations) && inserter.Fill(annotations, inFlow)
	}
}

// takeOrigin takes the marks off a built object, and returns what they say.
func (d *disk) takeOrigin(built *resource.Resource) *kube.Origin {
	origin := &kube.Origin{Step: d.levels[0].step}
	var patches []int
	for key, value := range yaml.Pairs(yaml.Get(built.YNode(), "metadata", "annotations")) {
		switch i, err := strconv.Atoi(value.Value); {
		case err != nil || i < 0 || i >= len(d.origins):
		case key.Value == originMark:
			*origin = d.origins[i]
		case strings.HasPrefix(key.Value, patchMark):
			patches = append(patches, i)
		}
	}
	slices.Sort(patches)
	for _, i := range patches {
		origin.Patches = append(origin.Patches, d.origins[i].Written)
	}
	origin.DataFiles = d.dataFilesIn(built)
	removeMarks(built.YNode())
	// kustomize drops empty annotations, but the marks kept it from that.
	metadata := yaml.Get(built.YNode(), "metadata")
	if annotations := yaml.Get(metadata, "annotations"); yaml.IsMap(annotations) && len(annotations.Content) == 0 {
		yaml.Delete(metadata, "annotations")
	}
	return d.dropFetchedFiles(origin)
}

// removeMarks searches the whole tree, since an alias or a replacement may have copied them.
// It reports whether n was added only to hold marks.
func removeMarks(n *yaml.Node) bool {
	added := yaml.Get(n, addedMark) != nil
	yaml.DeleteFunc(n, func(key string) bool { return strings.HasPrefix(key, markPrefix) })
	for _, child := range slices.Clone(n.Content) {
		if removeMarks(child) && yaml.Get(n, "annotations") == child {
			yaml.Delete(n, "annotations")
		}
	}
	return added && len(n.Content) == 0
}

// dropFetchedFiles drops what lies in a remote base, which is not the user's to edit.
func (d *disk) dropFetchedFiles(origin *kube.Origin) *kube.Origin {
	isFetched := func(o *kube.Object) bool { return d.isFetched(o.Position.File) }
	origin.Patches = slices.DeleteFunc(origin.Patches, isFetched)
	if origin.Written != nil && isFetched(origin.Written) {
		origin.Written = nil
	}
	for origin.Step.Parent != nil && d.isFetched(origin.Step.Position.File) {
		origin.Step = origin.Step.Parent
	}
	return origin
}

func (d *disk) isFetched(file string) bool {
	return slices.ContainsFunc(d.bases, func(top string) bool { return source.Contains(top, file) })
}
