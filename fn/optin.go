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
func (r *renderer) optInOf(w *workload) optIn {
	if choice := r.optInByAnnotation(w.Object, keys.OptInAnnotation, ""); choice.profile != "" {
		return choice
	}
	if w.TemplateSource != nil {
		where := " on " + w.TemplateSource.ShortName()
		if choice := r.optInByAnnotation(w.TemplateSource.Object, keys.OptInAnnotation, where); choice.profile != "" {
			return choice
		}
	}
	if target := w.target; target != nil {
		at := finding.Position{File: target.File, Line: target.Line}
		return optIn{target.Profile, keys.OptInTarget, "an entry in targets, " + at.String(), w.Object, at}
	}
	for _, deployer := range w.Deployers() {
		if choice := r.optInByAnnotation(deployer, keys.OptInParent, " on "+deployer.String()); choice.profile != "" {
			return choice
		}
	}
	if namespace := r.namespaces[r.graph.Namespace(w.Object)]; namespace != nil {
		where := " on Namespace " + namespace.Name
		if choice := r.optInByAnnotation(namespace, keys.OptInNamespace, where); choice.profile != "" {
			return choice
		}
	}
	profile, rule := r.config.Match(r.configView(w.Object))
	if profile == "" && w.TemplateSource != nil {
		profile, rule = r.config.Match(r.configView(w.TemplateSource.Object))
	}
	return optIn{profile, keys.OptInRule, rule, w.Object, w.Position}
}

// optInByAnnotation returns the choice that an object's annotation makes, if any. Its reason ends with where.
func (r *renderer) optInByAnnotation(o *kube.Object, source, where string) optIn {
	key, profile := o.OptIn(r.config.ProfileAnnotation)
	if profile == "" {
		return optIn{}
	}
	return optIn{profile, source, "annotation " + key + where, o, o.AnnotationPosition(key)}
}

// defersToHandWritten reports whether an opt-in is too general to overrule a hand-written VPA.
func (o optIn) defersToHandWritten() bool {
	return o.source != keys.OptInAnnotation && o.source != keys.OptInTarget
}
