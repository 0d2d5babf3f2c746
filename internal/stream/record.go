package stream

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/source"
)

// A record says what a VPA rests on, in comments above it. A later render reads it, to tell a workload that is gone
// from one that is only out of view.
type record struct {
	// deployers made the workload, the nearest first, and then its autoscalers and its Namespace.
	deployers []string
	// chooser is the workload or the deployer whose annotation opted it in, if any.
	chooser string
	// isWritten is false in a stream, and in a file of an input that has no deployers.
	isWritten bool
}

const (
	heading        = "# The next render reads these comments, to keep the VPAs of a deployer that it cannot build."
	deployersLabel = "# Deployed by "
	chooserLabel   = "# Opted in by "
	separator      = ", "
)

func (r record) comment(isFirst bool) (text []byte) {
	if r.isWritten && isFirst {
		text = fmt.Appendln(text, heading)
	}
	if !r.isWritten || len(r.deployers) == 0 {
		return text
	}
	text = fmt.Appendln(text, deployersLabel+strings.Join(r.deployers, separator))
	if r.chooser != "" {
		text = fmt.Appendln(text, chooserLabel+r.chooser)
	}
	return text
}

// preamble matches what stands before an object's first key.
var preamble = regexp.MustCompile(`\A(?:(?:#.*|---.*|\s*)\n)*`)

func readRecord(text []byte) (r record) {
	for line := range strings.Lines(string(preamble.Find(text))) {
		if names, found := strings.CutPrefix(strings.TrimSpace(line), deployersLabel); found {
			r.deployers = strings.Split(names, separator)
		}
		if name, found := strings.CutPrefix(strings.TrimSpace(line), chooserLabel); found {
			r.chooser = name
		}
	}
	return r
}

// A ledger makes the records of one render.
type ledger struct {
	input   *source.Input
	result  fn.Result
	options Options
	objects []*kube.Object
	// shapers has the autoscalers of each workload, and each Namespace that opts in, under its name alone.
	shapers map[kube.Key][]*kube.Object
	hide    func(string) string
}

func newLedger(input *source.Input, result fn.Result, options Options) *ledger {
	l := &ledger{input: input, result: result, options: options, objects: input.Objects(), hide: input.Secrets.Hider()}
	l.shapers = map[kube.Key][]*kube.Object{}
	for _, o := range l.objects {
		key := kube.Key{Name: o.Name}
		switch {
		case o.Scaler != nil:
			key = kube.KeyOf(o.Namespace, o.Scaler.Target)
		case o.GroupKind() != kube.NamespaceKind || l.profileOf(o) == "":
			continue
		}
		l.shapers[key] = append(l.shapers[key], o)
	}
	return l
}

func (l *ledger) profileOf(o *kube.Object) string {
	_, profile := o.OptIn(l.options.Config.ProfileAnnotation)
	return profile
}

func (l *ledger) isOptedOut(o *kube.Object) bool {
	_, profile := o.Chooser(l.options.Config.ProfileAnnotation)
	return profile == keys.ProfileNone
}

func (l *ledger) nameOf(o *kube.Object) string { return l.hide(o.String()) }

func (l *ledger) recordOf(d fn.Decision) (r record) {
	if d.Index < 0 {
		return r
	}
	w := l.objects[d.Index]
	for _, o := range slices.Concat([]*kube.Object{w}, l.shapers[w.Key("")], l.shapers[kube.Key{Name: w.Namespace}]) {
		for _, deployer := range o.Deployers() {
			if name := l.nameOf(deployer); !slices.Contains(r.deployers, name) {
				r.deployers = append(r.deployers, name)
			}
		}
	}
	if chooser, _ := w.Chooser(l.options.Config.ProfileAnnotation); chooser != nil && len(r.deployers) > 0 {
		r.chooser = l.nameOf(chooser)
	}
	return r
}

func (l *ledger) entries() ([]entry, error) {
	entries, err := encode(l.result.VPAs())
	i := 0
	for _, d := range l.result.Decisions {
		if d.VPA != nil {
			entries[i].record = l.recordOf(d)
			i++
		}
	}
	return entries, err
}
