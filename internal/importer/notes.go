package importer

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
)

// toolPrefixes start the labels and annotations that tools put on any object.
var toolPrefixes = []string{
	corev1.LastAppliedConfigAnnotation, "config.kubernetes.io/", "internal.config.kubernetes.io/", "config.k8s.io/",
	keys.FluxKustomization, keys.ArgoTrackingID,
}

// notes says what a person has to know about a VPA that is taken.
func (r *run) notes(c *candidate, config *profiles.Config) (notes finding.List) {
	if c.changesOptIn() {
		note := warning(c.optIn.on, "its annotation outranks targets, and the profile %s is not what VPA %s does",
			c.optIn.profile, c.Name)
		note.Position = c.optIn.on.AnnotationPosition(c.optIn.key)
		note.Fix = "change it to " + c.profile
		if r.Remove {
			note.Fix = "it now names " + c.profile
		}
		notes = append(notes, note)
	}
	switch w := c.workload; {
	case w == nil && slices.ContainsFunc(r.graph.Workloads, func(w *kube.Workload) bool { return w.KnownKind }):
		note := warning(c.Object, "its target, %s %s, is not in the input, and no check will say so again",
			c.target.Kind, c.target.Name)
		notes = append(notes, note.WithFix("make sure that something else makes it"))
	case w != nil && w.Namespace == "" && c.Namespace != "":
		note := warning(c.Object, "its workload has no namespace, so the rendered VPA has none either")
		notes = append(notes, note.WithFix("apply both with -n "+c.Namespace))
	}
	if c.Annotations[keys.Ignore] != "" {
		note := warning(c.Object, "its annotation %s is not carried over", keys.Ignore)
		notes = append(notes, note.WithFix("put it on the workload"))
	}
	if dropped := c.droppedMetadata(config); len(dropped) > 0 {
		note := warning(c.Object, "the rendered VPA lacks its labels and annotations: %s", strings.Join(dropped, ", "))
		notes = append(notes, note.WithFix("copyLabels can give it those of its workload"))
	}
	return notes
}

// droppedMetadata returns the keys of the author's labels and annotations that the rendered VPA will not have.
func (c *candidate) droppedMetadata(config *profiles.Config) []string {
	all := slices.Concat(slices.Sorted(maps.Keys(c.Labels)), slices.Sorted(maps.Keys(c.Annotations)))
	return slices.DeleteFunc(all, func(key string) bool {
		isCopied := c.workload != nil && slices.Contains(config.CopyLabels, key) &&
			c.workload.Labels[key] == c.Labels[key]
		isFromTool := slices.ContainsFunc(toolPrefixes, func(p string) bool { return strings.HasPrefix(key, p) })
		return isCopied || isFromTool || key == keys.Ignore
	})
}
