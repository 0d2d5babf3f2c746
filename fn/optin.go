package fn

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// An optIn is a choice of profile, and who made it.
type optIn struct {
	// profile is a profile's name, "none", or empty if nobody chose.
	profile string
	// source is the value of the VPA's opt-in annotation.
	source string
	reason string
	// An unknown profile is reported at this object and position.
	author *kube.Object
	at     finding.Position
}

// optInOf returns the first choice that applies, from the most specific to the most general.
func (t *tree) optInOf(w *workload) optIn {
	if choice := t.annotated(w.Object, keys.OptInAnnotation, ""); choice.profile != "" {
		return choice
	}
	if w.Lender != nil {
		if choice := t.annotated(w.Lender.Object, keys.OptInAnnotation, " on "+w.Lender.Kind+" "+w.Lender.Name); choice.profile != "" {
			return choice
		}
	}
	if target := w.target; target != nil {
		at := finding.Position{File: target.File, Line: target.Line}
		return optIn{target.Profile, keys.OptInTarget, "an entry in targets, " + at.String(), w.Object, at}
	}
	for _, deployer := range w.Deployers() {
		if choice := t.annotated(deployer, keys.OptInParent, " on "+deployer.String()); choice.profile != "" {
			return choice
		}
	}
	if namespace := t.namespaces[t.graph.Namespace(w.Object)]; namespace != nil {
		if choice := t.annotated(namespace, keys.OptInNamespace, " on Namespace "+namespace.Name); choice.profile != "" {
			return choice
		}
	}
	profile, rule := t.config.Match(t.subject(w.Object))
	if profile == "" && w.Lender != nil {
		profile, rule = t.config.Match(t.subject(w.Lender.Object))
	}
	return optIn{profile, keys.OptInRule, rule, w.Object, w.Position}
}

func (t *tree) annotated(o *kube.Object, source, place string) optIn {
	key, profile := o.OptIn(t.config.ProfileAnnotation)
	if profile == "" {
		return optIn{}
	}
	return optIn{profile, source, "annotation " + key + place, o, o.AnnotationPosition(key)}
}

// yields reports whether an opt-in is too general to overrule a hand-written VPA.
func (o optIn) yields() bool { return o.source != keys.OptInAnnotation && o.source != keys.OptInTarget }
