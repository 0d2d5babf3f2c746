package rightsize

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A verdict collects the holds of one comparison.
type verdict struct {
	*builds
	after   objects
	amounts map[decide.Place]string
	found   decide.Constraints
}

// verify builds the checkout with the amounts, and holds each place that does more or less than was decided.
func (b *builds) verify(amounts map[decide.Place]string) (decide.Constraints, error) {
	after, err := b.with(amounts)
	v := verdict{b, after, amounts, decide.NewConstraints()}
	if err != nil || after.items == nil {
		return v.found, err
	}
	checks := []func(){v.checkSchemas, v.checkBuilds, v.checkPatchFiles, v.checkObjects, v.checkPresence}
	// One fault would show as many further on.
	for i := 0; i < len(checks) && len(v.found.Holds) == 0; i++ {
		checks[i]()
	}
	if len(v.found.Holds) == 0 {
		b.warnOfBounds(after)
	}
	return v.found, nil
}

func (v verdict) checkSchemas() {
	for number, problem := range v.refusedBySchemas(v.after, v.amounts) {
		v.found.Holds[number] = refusal(problem)
	}
}

func (v verdict) checkBuilds() {
	for id, problem := range v.after.newFailures(v.before) {
		v.blame(id, "", refusal(problem))
	}
}

// checkPatchFiles holds a new patch that a build reads and does not apply, as a deployer of plain files would.
func (v verdict) checkPatchFiles() {
	isManifest := map[string]bool{}
	for _, input := range v.after.inputs {
		for _, build := range input.Builds {
			for _, file := range build.Files {
				if filepath.Base(file) == locate.OverrideFile && !v.isPatchIn(build, file) {
					isManifest[v.files.Canonical(file)] = true
				}
			}
		}
	}
	for number := range v.amounts {
		if at := v.places[number]; at.Override != nil && isManifest[v.files.Canonical(at.File)] {
			v.found.Holds[number] = decide.Reason{Code: decide.Refused, Fix: "keep kustomizations out of that folder",
				Detail: "a deployer would read " + at.File + " as a manifest"}
		}
	}
}

func (v verdict) isPatchIn(build source.Output, file string) bool {
	return slices.ContainsFunc(manifest.Objects(build.Documents), func(o *kube.Object) bool {
		return o.Origin != nil && slices.ContainsFunc(o.Origin.Patches, func(patch *kube.Object) bool {
			return v.files.Canonical(patch.Position.File) == v.files.Canonical(file)
		})
	})
}

func refusal(problem finding.Finding) decide.Reason {
	return decide.Reason{Code: decide.Refused, Detail: "a build then fails: " + problem.Message, Fix: "use --patch"}
}

// checkPresence lets an object pass that only has a new name, as one with a hash in it does.
func (v verdict) checkPresence() {
	kindOf := func(id identity) identity {
		id.Object.Name, id.occurrence = "", 0
		return id
	}
	surplus := map[identity]int{}
	for _, id := range v.after.order {
		surplus[kindOf(id)]++
	}
	for _, id := range v.before.order {
		surplus[kindOf(id)]--
	}
	for _, id := range slices.Concat(v.before.order, v.after.order) {
		isSized := v.byIdentity[id] != nil && len(v.byIdentity[id].sizing.Written) > 0
		if (v.before.items[id] == nil || v.after.items[id] == nil) && (surplus[kindOf(id)] != 0 || isSized) {
			v.blame(id, "", v.sideEffect(id, "the existence"))
		}
	}
}

func (v verdict) checkObjects() {
	for _, id := range v.before.order {
		was, is, s := v.before.items[id], v.after.items[id], v.byIdentity[id]
		isSized := s != nil && len(s.sizing.Written) > 0
		moved := slices.DeleteFunc(slices.Clone(v.triggersOf[id]), func(t *trigger) bool { return !t.moves() })
		if is == nil || v.before.onlyCarries(was.Object) || !isSized && len(moved) == 0 && was.SameText(is) {
			continue
		}
		before, after := fieldsOf(was), fieldsOf(is)
		for path, f := range s.figuresByPath() {
			v.checkFigure(id, f, before[path], after[path])
			delete(before, path)
			delete(after, path)
		}
		for _, t := range moved {
			after[v.fieldOf(t)] = before[v.fieldOf(t)]
			if v.percentIn(v.after, t) != t.wanted() {
				v.found.Holds[t.place] = locate.Overridden(t.Workload)
			}
		}
		for _, path := range slices.Sorted(maps.Keys(union(before, after))) {
			if before[path] != after[path] && !v.isHarmless(id, path, after[path]) {
				v.blame(id, after[path], v.sideEffect(id, path))
				break
			}
		}
		if isSized {
			v.checkHeaps(s, is.Object)
		}
	}
}

func union(one, other map[string]string) map[string]string {
	all := maps.Clone(one)
	maps.Copy(all, other)
	return all
}

func (v verdict) checkFigure(id identity, f decide.Figure, was, is string) {
	s := v.byIdentity[id]
	switch isWritten := s.sizing.Written[f] > 0; {
	case locate.IsSameAmount(is, amountOf(s.sizing.After, f)), !isWritten && was == is:
	case isWritten && v.patch != nil && v.kustomizationOf(s) == "":
	case isWritten:
		v.found.Holds[s.pod.Places[f]] = locate.Overridden(s.Workload)
	default:
		cause := cmp.Or(s.pod.Hold, decide.Reason{Code: decide.NoEvidence})
		v.blame(id, is, decide.Reason{Code: decide.Shared, Who: s.pod.Name, Cause: &cause})
	}
}

// checkHeaps holds a cut of memory from which a chart works out a heap.
func (v verdict) checkHeaps(s *subject, after *kube.Object) {
	for f := range s.sizing.Written {
		was := s.graph.HeapIn(s.Object, s.template, f.Container)
		is := s.graph.HeapIn(after, after.Pods.Template(s.template.Path), f.Container)
		if f.Resource == corev1.ResourceMemory && is.Bytes < was.Bytes {
			v.found.Holds[s.pod.Places[f]] = decide.Reason{Code: decide.Heap}
		}
	}
}

// isHarmless reports whether a field of an object differs at random, or because it follows the sizes. That is
// wanted of a workload that is sized, and of a checksum on any. Such a field differs again in the build with markers;
// one that changes merely because a key is now set is the same in both.
func (v verdict) isHarmless(id identity, path, is string) bool {
	s, item := v.byIdentity[id], v.before.items[id]
	mayFollow := s != nil && (len(s.sizing.Written) > 0 || strings.Contains(path, "metadata.annotations."))
	if marked := v.marked.items[id]; mayFollow && marked != nil && fieldsOf(marked)[path] != is &&
		!(probe.Field{Path: path}).IsSize() {
		return true
	}
	// A generated ConfigMap has a new hash in its name.
	isRenamed := func(other identity) bool { return other.Object.Name == is && v.before.items[other] == nil }
	if strings.HasSuffix(strings.ToLower(path), "name") && slices.ContainsFunc(v.after.order, isRenamed) {
		return true
	}
	return item.IsFromChart() && v.randomFields(id)[probe.FieldOf(item.Origin.Rendered, path)]
}

// randomFields renders an object's chart again with a value that nothing reads, and returns what differs.
func (v verdict) randomFields(id identity) map[probe.Field]bool {
	release := chartPartsOf(v.before.inputs[id.Deployment].Whole()).releases[v.before.items[id].Origin.Chart]
	if v.random[release] == nil {
		v.random[release] = map[probe.Field]bool{}
		values := yaml.Map()
		yaml.Set(values, "vpagenUnused", yaml.String("1"))
		source.WithRun(v.Context, func(run *source.Run) {
			documents, err := release.Render(run, values, false)
			again := probe.FieldsOf(manifest.Items(documents))
			for field, text := range probe.FieldsOf(manifest.Items(release.Documents)) {
				v.random[release][field] = err == nil && again[field] != text
			}
		})
	}
	return v.random[release]
}

// blame holds the places that are nearest to an object and have its new amount, if any have. The nearest are its own,
// then those of its deployer, then those in a file that it is built from, then those of its deployment, and then all.
func (v verdict) blame(id identity, amount string, reason decide.Reason) {
	suspects := slices.Collect(maps.Keys(v.amounts))
	narrow := func(keep func(decide.Place) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(suspects), func(number decide.Place) bool { return !keep(number) })
		if len(kept) > 0 {
			suspects = kept
		}
		return len(kept) > 0
	}
	files := map[string]bool{}
	if item := v.before.items[id]; item != nil {
		for step := range item.Chain() {
			for _, file := range step.Files {
				files[v.files.Canonical(file)] = true
			}
		}
	}
	narrow(func(n decide.Place) bool { return locate.IsSameAmount(v.amounts[n], amount) })
	nearest := []func(place) bool{
		func(at place) bool { return at.owner() == id.Identity },
		func(at place) bool {
			owner := at.owner()
			return owner.Deployment == id.Deployment && owner.Root == id.Root &&
				(owner.Deployer == id.Deployer || owner.Deployer == id.Object)
		},
		func(at place) bool { return files[v.files.Canonical(at.ReadThrough())] },
		func(at place) bool { return strings.HasPrefix(at.owner().Deployment, id.Deployment) },
	}
	for _, isNear := range nearest {
		if narrow(func(n decide.Place) bool { return isNear(v.places[n]) }) {
			break
		}
	}
	for _, number := range suspects {
		v.found.Holds[number] = cmp.Or(v.found.Holds[number], reason)
	}
}
