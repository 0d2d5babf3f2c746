package stream

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// CanUpdate reports whether each error of a render is one deployer's, so that the others' VPAs can still be written.
func CanUpdate(input *source.Input, result fn.Result) bool {
	isLocal := map[finding.Ref]bool{}
	for _, outcome := range input.Outcomes {
		for _, f := range outcome.Findings {
			isLocal[f.Object] = outcome.Incomplete || isLocal[f.Object]
		}
	}
	objects := input.Objects()
	for _, d := range result.Decisions {
		if d.Failed && d.Index >= 0 && len(objects[d.Index].Deployers()) > 0 {
			isLocal[d.Workload], isLocal[objects[d.Index].Deployers()[0].Ref] = true, true
		}
	}
	return !slices.ContainsFunc(result.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error && !isLocal[f.Object]
	})
}

// Updated is the new text of a file.
type Updated struct {
	Text []byte
	// VPAs counts those that were rendered or kept.
	VPAs     int
	Warnings finding.List
}

// Update is Write for a file that may exist. A VPA leaves it only if its workload is known to be gone or opted out.
func Update(path string, input *source.Input, result fn.Result, options Options) (Updated, error) {
	l := newLedger(input, result, options)
	entries, err := l.entries()
	if err != nil {
		return Updated{}, err
	}
	var warnings finding.List
	k := newKeeper(l)
	if len(k.gaps) > 0 || result.Failed() {
		kept := k.keep(path)
		entries = merge(entries, kept)
		if len(kept) > 0 {
			warnings = finding.List{k.warning(path, kept)}
		}
	}
	hasRecords := k.follows() || len(k.unseen()) > 0 || len(warnings) > 0
	for i := range entries {
		entries[i].record.isWritten = hasRecords
	}
	out, err := passThrough(input, result, options)
	if err != nil {
		return Updated{}, err
	}
	return Updated{manifest.Mark(finish(out, entries)), len(entries), warnings}, nil
}

// merge puts each kept VPA in place of the one that was rendered for its workload. It yields a name that is taken.
func merge(rendered, kept []entry) []entry {
	isKept, isTaken := map[kube.Key]bool{}, map[[2]string]bool{}
	for _, e := range kept {
		isKept[e.target] = true
	}
	rendered = slices.DeleteFunc(rendered, func(e entry) bool { return isKept[e.target] })
	return slices.DeleteFunc(append(rendered, kept...), func(e entry) bool {
		name := [2]string{e.namespace, e.name}
		defer func() { isTaken[name] = true }()
		return isTaken[name]
	})
}

// A gap is a deployer whose objects are not all in view.
type gap struct{ failed, optedOut bool }

// A keeper decides which of a file's VPAs stay as they are.
type keeper struct {
	*ledger
	gaps      map[string]gap
	deployers map[string]bool
	decisions map[kube.Key]fn.Decision
	// hasStranger is true if a deployer failed that the file does not name.
	hasStranger bool
}

func newKeeper(l *ledger) *keeper {
	k := &keeper{ledger: l, gaps: map[string]gap{}, deployers: map[string]bool{}, decisions: map[kube.Key]fn.Decision{}}
	for _, o := range l.objects {
		if o.Deploys == nil || o.IsLocalConfig() {
			continue
		}
		k.deployers[l.nameOf(o)] = true
		if !o.Deploys.Followed {
			k.gaps[l.nameOf(o)] = gap{optedOut: l.isOptedOut(o)}
		}
	}
	for _, outcome := range l.input.Outcomes {
		if outcome.Incomplete {
			name := l.nameOf(outcome.Deployer)
			k.gaps[name] = gap{k.gaps[name].failed || outcome.Findings.Failed(), l.isOptedOut(outcome.Deployer)}
		}
	}
	for _, d := range l.result.Decisions {
		key := kube.KeyOf(d.Workload.Namespace, d.Workload)
		k.decisions[key] = d
		if d.VPA != nil {
			key.Name = d.VPA.Spec.TargetRef.Name
			k.decisions[key] = d
		}
	}
	return k
}

func (k *keeper) keep(path string) (kept []entry) {
	vpas, text := source.ReadOutput(path)
	hasRecords := bytes.Contains(text, []byte(heading))
	var earlier []entry
	strangers := maps.Clone(k.gaps)
	for _, item := range vpas {
		e := earlierEntry(item)
		earlier = append(earlier, e)
		for _, name := range e.record.deployers {
			delete(strangers, name)
		}
	}
	k.hasStranger = slices.ContainsFunc(slices.Collect(maps.Values(strangers)), func(g gap) bool { return g.failed })
	unseen := k.unseen()
	for _, e := range earlier {
		d, isSeen := k.decisions[e.target]
		if !hasRecords && d.VPA == nil {
			// It may be any of theirs, and stays for as long as one of them is not seen.
			e.record.deployers = unseen
		}
		if d.Failed || k.stays(e.record, d, isSeen) {
			kept = append(kept, e)
		}
	}
	return kept
}

func (k *keeper) follows() bool {
	return len(k.input.Outcomes) > 0 || slices.ContainsFunc(k.objects, func(o *kube.Object) bool {
		return len(o.Deployers()) > 0 || o.Deploys != nil && o.Deploys.Followed
	})
}

func (k *keeper) unseen() []string {
	if !k.follows() && !k.options.OnlyVPAs {
		return nil // a whole stream that follows no deployer had no VPAs of one
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k.gaps)), func(name string) bool { return k.gaps[name].optedOut })
}

// stays reports whether a VPA rests on a deployer that has not given its part this time.
func (k *keeper) stays(was record, d fn.Decision, isSeen bool) bool {
	var now record
	if isSeen {
		now = k.recordOf(d)
		if d.Index >= 0 && k.isOptedOut(k.objects[d.Index]) {
			return false
		}
	}
	for i, name := range was.deployers {
		g, isGap := k.gaps[name]
		// An annotation outranks the opt-out of a deployer further out.
		optsInBelow := was.chooser != "" && slices.Index(was.deployers, was.chooser) < i
		if isGap && !slices.Contains(now.deployers, name) && (!g.optedOut || optsInBelow) {
			return true
		}
	}
	// Its deployer may be the one that failed, under a new name.
	return !isSeen && k.hasStranger && len(was.deployers) > 0 && !k.deployers[was.deployers[0]]
}

func earlierEntry(item *manifest.Item) entry {
	text := manifest.WithoutMarks(bytes.ReplaceAll(item.Text(), []byte("\r\n"), []byte("\n")))
	e := entry{namespace: item.Namespace, name: item.Name, record: readRecord(text)}
	e.target = kube.KeyOf(item.Namespace, item.VPA.Target)
	e.text = text[len(preamble.Find(text)):]
	if !bytes.HasPrefix(e.text, []byte("apiVersion")) {
		e.text, _ = yaml.Encode(item.Tree()) // it was parsed
	}
	return e
}

func (k *keeper) warning(path string, kept []entry) finding.Finding {
	first := finding.Ref{Kind: kube.VPAKind.Kind, Namespace: kept[0].namespace, Name: kept[0].name}
	message := "it stays as it was, since a deployer that it rests on failed or was not seen"
	if len(kept) > 1 {
		message += fmt.Sprintf(", and so do %d more", len(kept)-1)
	}
	return finding.Finding{
		Severity: finding.Warning, Position: finding.Position{File: path}, Object: first, Message: message,
		Fix: "bring that into view, or delete from this file what is gone",
	}
}
