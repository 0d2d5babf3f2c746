package kustomize

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// kustomize renames objects, and says at most which file each came from. So each object and each patch gets an
// annotation as it is read, which is taken off after the build. This prefix survives a patch of all annotations.
const (
	markPrefix = "internal.config.kubernetes.io/vpagen-"
	// originMark's value is an index in origins. A patch has its index in the key, so that several add up.
	originMark = markPrefix + "origin"
	patchMark  = markPrefix + "patch-"
)

// origins has one for each object or patch that was read.
type origins []kube.Origin

// mark returns a file with a mark on each object. It splices text, since the YAML library does not write
// all that it reads back faithfully. What does not parse is left for kustomize to refuse.
func (o *origins) mark(text []byte, as role, step *kube.Step, file string, written []*kube.Object) (marked []byte) {
	byRef := make(map[finding.Ref]*kube.Object, len(written))
	for _, object := range written {
		byRef[object.Ref] = object
	}
	for _, chunk := range yaml.Split(text) {
		root, _ := yaml.Parse(chunk.Text, finding.Position{Line: 1})
		inserter, all := yamledit.NewInserter(chunk.Text), objectsIn(root)
		// Items of a list may share their annotations by an alias, and one mark cannot stand for both.
		users := map[*yaml.Node]int{}
		for _, n := range all {
			users[yaml.Get(n, "metadata", "annotations")]++
		}
		for _, n := range all {
			key, index := originMark, strconv.Itoa(len(*o))
			if as == asPatch {
				key = patchMark + index
			}
			annotations := yaml.Get(n, "metadata", "annotations")
			if (annotations == nil || users[annotations] == 1) && annotate(inserter, n, as, fmt.Sprintf("%q: %q", key, index)) {
				ref := kube.RefOf(n)
				*o = append(*o, kube.Origin{Step: step, Written: cmp.Or(byRef[ref], &kube.Object{Ref: ref, Position: finding.Position{File: file}})})
			}
		}
		marked = append(marked, inserter.Bytes()...)
	}
	return marked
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

func annotate(inserter *yamledit.Inserter, object *yaml.Node, as role, mark string) bool {
	metadata := yaml.Get(object, "metadata")
	switch annotations := yaml.Get(metadata, "annotations"); {
	case yaml.IsMap(annotations):
		return inserter.Add(annotations, mark)
	case annotations == nil:
		return yaml.IsMap(metadata) && inserter.Add(metadata, `"annotations": {`+mark+"}")
	default:
		// In a patch, a null removes all annotations.
		return as != asPatch && yaml.IsNull(annotations) && inserter.Fill(annotations, "{"+mark+"}")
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
			origin.Step, origin.Written = d.origins[i].Step, d.origins[i].Written
		case strings.HasPrefix(key.Value, patchMark):
			patches = append(patches, i)
		}
	}
	slices.Sort(patches)
	for _, i := range patches {
		origin.Patches = append(origin.Patches, d.origins[i].Written)
	}
	removeMarks(built.YNode())
	return d.outsideClones(origin)
}

// removeMarks looks everywhere, since an alias or a replacement may have copied them. It reports whether n held nothing else.
func removeMarks(n *yaml.Node) (emptied bool) {
	before := len(n.Content)
	yaml.DeleteFunc(n, func(key string) bool { return strings.HasPrefix(key, markPrefix) })
	emptied = before > 0 && len(n.Content) == 0
	for _, child := range slices.Clone(n.Content) {
		if removeMarks(child) && yaml.Get(n, "annotations") == child {
			yaml.Delete(n, "annotations")
		}
	}
	return emptied
}

// outsideClones drops what lies in the clone of a remote base, which is gone once the build is over.
func (d *disk) outsideClones(origin *kube.Origin) *kube.Origin {
	isGone := func(o *kube.Object) bool { return !d.stillExists(o.Position.File) }
	origin.Patches = slices.DeleteFunc(origin.Patches, isGone)
	if origin.Written != nil && isGone(origin.Written) {
		origin.Written = nil
	}
	for origin.Step.Parent != nil && !d.stillExists(origin.Step.Position.File) {
		origin.Step = origin.Step.Parent
	}
	return origin
}

func (d *disk) stillExists(file string) bool { return !d.hasRemote || d.run.Has(file) }
