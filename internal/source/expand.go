package source

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
)

// The limits on expansion.
const (
	maxDepth     = 16
	maxDeployers = 10_000
)

// An expansion follows the deployers among the paths' objects, and those among what they deploy.
type expansion struct {
	*load
	known catalogue
	// claimed has the deployers and workloads so far: a cluster has each only once.
	claimed map[kube.Key]*manifest.Item
	pending []*task
	done    int

	builds   []Output
	items    []*manifest.Item
	findings finding.List
	rivals   []rivalry
}

// A task is a deployer that is yet to be built.
type task struct {
	site  *Site
	build *Build
	// waitedAt is how many tasks were done when this one last had to wait, or -1.
	waitedAt int
}

// expand starts over whenever a deployer of the paths turns out to be deployed by another, which may change it.
func (l *load) expand() {
	roots := manifest.Items(l.Documents)
	l.shadowed = map[*kube.Object]bool{}
	for {
		type items = map[kube.Key]*manifest.Item
		e := &expansion{load: l, known: catalogue{items{}, items{}}, claimed: items{}}
		if e.follow(roots) {
			l.Builds, l.expanded = append(l.Builds, e.builds...), e.items
			l.Findings = append(l.Findings, e.findings...)
			return
		}
	}
}

func (e *expansion) follow(roots []*manifest.Item) (finished bool) {
	written := map[writtenAs][]*manifest.Item{}
	for _, item := range roots {
		if e.shadowed[item.Object] {
			e.known.written[item.Key(e.run.namespace)] = item
		} else if !item.IsLocalConfig() {
			written[e.writtenAs(item)] = append(written[e.writtenAs(item)], item)
			e.learn(item)
		}
	}
	for len(e.pending) > 0 {
		before := len(e.items)
		e.runBatch(e.nextBatch())
		if e.shadow(written, e.items[before:]) {
			return false
		}
	}
	e.keepOneOfEachWorkload(roots)
	e.warnOfMovedOutput()
	if len(e.rivals) > 0 {
		e.reportRivals()
	}
	return true
}

// learn makes an object known, and plans to follow it if it is a deployer.
func (e *expansion) learn(item *manifest.Item) {
	key := item.Key(e.run.namespace)
	e.known.deployed[key] = item
	if item.Deploys == nil || e.Follows != nil && !e.Follows(item) {
		return
	}
	item.Deploys.Followed = true
	deployers := item.Deployers()
	switch {
	case slices.ContainsFunc(deployers, func(o *kube.Object) bool { return o.Key(e.run.namespace) == key }):
		// It manages itself, as Flux's first Kustomization and many an app of apps do.
	case IsUnknown(item.Name, item.Namespace) && item.GroupKind() != kube.HelmReleaseKind:
		e.note(item.Object, nameIsUnknown)
	case len(deployers) >= maxDepth:
		e.note(item.Object, finding.Errorf(item.Position, "deployers nest deeper here than the limit of %d", maxDepth).
			WithFix("check whether one deploys a renamed copy of itself"))
	case e.done+len(e.pending) >= maxDeployers:
		e.note(rootOf(item.Object).object, finding.Errorf(finding.Position{}, "there are more deployers than the limit of %d", maxDeployers).
			WithFix("render the cluster in parts"))
	case IsUnknown(item.Name, item.Namespace) || e.claim(item):
		site := newSite(item, key.Namespace, e.known)
		if build := e.plan(site); build != nil {
			e.pending = append(e.pending, &task{site, build, -1})
		}
	}
}

// nextBatch prefers tasks that may go on. When all wait for objects that nothing has made, some must do without.
func (e *expansion) nextBatch() []*task {
	among := func(keep func(*task) bool) []*task {
		return slices.DeleteFunc(slices.Clone(e.pending), func(t *task) bool { return !keep(t) })
	}
	for _, late := range []bool{false, true} {
		if batch := among(func(t *task) bool { return t.build.Late == late && e.mayGoOn(t) }); len(batch) > 0 {
			return batch
		}
	}
	batch := among(func(t *task) bool { return !t.build.Late })
	if len(batch) == 0 {
		batch = slices.Clone(e.pending)
	} else {
		// Only one gives up at a time, since it may make what the others wait for.
		batch = []*task{e.leastPatient(batch)}
	}
	for _, t := range batch {
		t.site.givenUp = append(t.site.givenUp, t.site.awaited)
	}
	return batch
}

func (e *expansion) mayGoOn(t *task) bool {
	if t.waitedAt < 0 || t.site.awaited.Name == "" {
		return t.waitedAt != e.done
	}
	return e.known.deployed[t.site.awaited] != nil
}

// leastPatient passes over a task that its controller would run after another of them.
func (e *expansion) leastPatient(tasks []*task) *task {
	waiting := map[kube.Key]bool{}
	for _, t := range tasks {
		waiting[t.site.Item.Key(e.run.namespace)] = true
	}
	rank := func(t *task) patience {
		if slices.ContainsFunc(t.build.After, func(key kube.Key) bool { return waiting[key] }) {
			return 2*t.site.patience + 1
		}
		return 2 * t.site.patience
	}
	// They take turns, so that none gives up twice while another has yet to make what it can.
	return slices.MinFunc(tasks, func(a, b *task) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(a.site.givenUp), len(b.site.givenUp)))
	})
}

func (e *expansion) runBatch(batch []*task) {
	outputs, errs := make([]Output, len(batch)), make([]error, len(batch))
	var progress sync.Mutex
	finished, started := e.done, e.done
	// Twice the CPUs, since a task also waits for downloads.
	parallel.Each(len(batch), 2*runtime.GOMAXPROCS(0), func(i int) {
		outputs[i], errs[i] = batch[i].build.Make()
		progress.Lock()
		defer progress.Unlock()
		if e.Progress != nil && !errors.Is(errs[i], errWaiting) {
			finished++
			e.Progress(finished, started+len(e.pending))
		}
	})
	for i, t := range batch {
		if errors.Is(errs[i], errWaiting) {
			t.waitedAt = started
			continue
		}
		e.pending = slices.DeleteFunc(e.pending, func(other *task) bool { return other == t })
		e.done++
		e.note(t.site.Item.Object, errors.Join(outputs[i].Findings.Err(), errs[i]))
		e.builds = append(e.builds, outputs[i])
		for _, item := range manifest.Items(outputs[i].Documents) {
			if e.admit(item) {
				e.items = append(e.items, item)
				e.learn(item)
			}
		}
	}
}

// warnOfMovedOutput finds a kustomization that would take the VPAs away from their workloads.
func (e *expansion) warnOfMovedOutput() {
	for _, build := range slices.Concat(e.Builds, e.builds) {
		to := build.MovesOutputTo
		if to != "" && slices.ContainsFunc(e.items, func(item *manifest.Item) bool { return e.isWorkload(item) && item.Namespace != to }) {
			e.findings = append(e.findings, checks.DanglingTarget.Finding(build.ListsOutputAt, "give the output a folder and a deployer of its own",
				"it would move all VPAs of the output to the namespace %s, away from their workloads", to))
		}
	}
}

// note records what a builder says of an object, at the object's position unless it has one of its own.
func (e *expansion) note(about *kube.Object, err error) {
	for _, f := range finding.From(err).At(about.Position) {
		f.Object = cmp.Or(f.Object, about.Ref)
		if unwanted := f.Check == checks.UnseenWorkloads.Name && e.choiceFor(about) == keys.ProfileNone; !unwanted && !checks.IsIgnored(about, f.Check) {
			e.findings = append(e.findings, f)
		}
	}
}

// admit readies an object of an expansion, and reports whether the render is to see it.
func (e *expansion) admit(item *manifest.Item) bool {
	item.PlaceIn(e.run.namespace)
	if item.IsManagedVPA() {
		// One of this config is an earlier output. Another stays in the cluster whatever this run writes.
		delete(item.Labels, keys.Managed)
		return !slices.Contains([]string{"", e.config.Name}, item.Annotations[keys.Config])
	}
	e.doubtScaling(item)
	return !item.IsLocalConfig() && (!e.isWorkload(item) || e.dropUnknown(item.Object))
}

func (e *expansion) isWorkload(item *manifest.Item) bool {
	return item.Pods != nil && item.Deploys == nil && e.kinds.IsWorkload(item.GroupKind())
}
