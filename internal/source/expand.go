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
	known objectIndex
	// claimed has the deployers and workloads so far: a cluster has each only once.
	claimed itemsByKey
	pending []*task
	done    int

	builds    []Output
	items     []*manifest.Item
	findings  finding.List
	conflicts []conflict
}

// A task is a deployer that is yet to be built.
type task struct {
	req   *Request
	build *Build
	// waitedAt is how many tasks were done when this one last had to wait, or -1.
	waitedAt int
}

// expand starts over whenever a deployer of the paths turns out to be deployed by another, which may change it.
func (l *load) expand() {
	roots := manifest.Items(l.Documents)
	l.shadowed = map[*kube.Object]bool{}
	for {
		known := objectIndex{deployed: itemsByKey{}, written: itemsByKey{}}
		e := &expansion{load: l, known: known, claimed: itemsByKey{}}
		if e.follow(roots) {
			l.Builds = append(l.Builds, e.builds...)
			l.expanded = e.items
			l.Findings = append(l.Findings, e.findings...)
			return
		}
	}
}

// follow returns false if the expansion must start over.
func (e *expansion) follow(roots []*manifest.Item) (finished bool) {
	written := map[sourceID][]*manifest.Item{}
	for _, item := range roots {
		if e.shadowed[item.Object] {
			e.known.written[item.Key(e.run.namespace)] = item
		} else if !item.IsLocalConfig() {
			id := e.sourceOf(item)
			written[id] = append(written[id], item)
			e.register(item)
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
	if len(e.conflicts) > 0 {
		e.reportConflicts()
	}
	return true
}

// register makes an object known, and plans to follow it if it is a deployer.
func (e *expansion) register(item *manifest.Item) {
	key := item.Key(e.run.namespace)
	e.known.deployed[key] = item
	if item.Deploys == nil || e.Follows != nil && !e.Follows(item) {
		return
	}
	item.Deploys.Followed = true
	deployers := item.Deployers()
	isItself := func(o *kube.Object) bool { return o.Key(e.run.namespace) == key }
	switch {
	case slices.ContainsFunc(deployers, isItself):
		// It manages itself, as Flux's first Kustomization and an app of apps often do.
	case IsUnknown(item.Name, item.Namespace) && item.GroupKind() != kube.HelmReleaseKind:
		e.record(item.Object, errUnknownName)
	case len(deployers) >= maxDepth:
		problem := finding.Errorf(item.Position, "deployers nest deeper here than the limit of %d", maxDepth)
		e.record(item.Object, problem.WithFix("check whether one deploys a renamed copy of itself"))
	case e.done+len(e.pending) >= maxDeployers:
		problem := finding.Errorf(finding.Position{}, "there are more deployers than the limit of %d", maxDeployers)
		e.record(rootOf(item.Object).object, problem.WithFix("render the cluster in parts"))
	case IsUnknown(item.Name, item.Namespace) || e.claim(item):
		req := newRequest(item, key.Namespace, e.known)
		if build := e.plan(req); build != nil {
			e.pending = append(e.pending, &task{req: req, build: build, waitedAt: -1})
		}
	}
}

// nextBatch prefers tasks that are ready. When all wait for objects that nothing has made, some must do without.
func (e *expansion) nextBatch() []*task {
	filter := func(keep func(*task) bool) []*task {
		return slices.DeleteFunc(slices.Clone(e.pending), func(t *task) bool { return !keep(t) })
	}
	for _, late := range []bool{false, true} {
		if batch := filter(func(t *task) bool { return t.build.Late == late && e.isReady(t) }); len(batch) > 0 {
			return batch
		}
	}
	batch := filter(func(t *task) bool { return !t.build.Late })
	if len(batch) == 0 {
		batch = slices.Clone(e.pending)
	} else {
		// Only one gives up at a time, since it may make what the others wait for.
		batch = []*task{e.firstToGiveUp(batch)}
	}
	for _, t := range batch {
		t.req.givenUp = append(t.req.givenUp, t.req.awaited)
	}
	return batch
}

func (e *expansion) isReady(t *task) bool {
	if t.waitedAt < 0 || t.req.awaited.Name == "" {
		return t.waitedAt != e.done
	}
	return e.known.deployed[t.req.awaited] != nil
}

// firstToGiveUp returns the task that loses least by giving up. Among equals, it avoids one that its controller would
// run after another of them.
func (e *expansion) firstToGiveUp(tasks []*task) *task {
	waiting := map[kube.Key]bool{}
	for _, t := range tasks {
		waiting[t.req.Item.Key(e.run.namespace)] = true
	}
	rank := func(t *task) loss {
		if slices.ContainsFunc(t.build.After, func(key kube.Key) bool { return waiting[key] }) {
			return 2*t.req.loss + 1
		}
		return 2 * t.req.loss
	}
	// Ties go to the one that has given up least, so that each gets to make what it can before any gives up twice.
	return slices.MinFunc(tasks, func(a, b *task) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(a.req.givenUp), len(b.req.givenUp)))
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
		e.record(t.req.Item.Object, errors.Join(outputs[i].Findings.Err(), errs[i]))
		e.builds = append(e.builds, outputs[i])
		for _, item := range manifest.Items(outputs[i].Documents) {
			if e.admit(item) {
				e.items = append(e.items, item)
				e.register(item)
			}
		}
	}
}

// warnOfMovedOutput finds a kustomization that would take the VPAs away from their workloads.
func (e *expansion) warnOfMovedOutput() {
	for _, build := range slices.Concat(e.Builds, e.builds) {
		to := build.MovesOutputTo
		isElsewhere := func(item *manifest.Item) bool { return e.isWorkload(item) && item.Namespace != to }
		if to != "" && slices.ContainsFunc(e.items, isElsewhere) {
			e.findings = append(e.findings, checks.DanglingTarget.Finding(build.ListsOutputAt,
				"give the output a folder and a deployer of its own",
				"it would move all VPAs of the output to the namespace %s, away from their workloads", to))
		}
	}
}

// record adds a builder's findings about an object. Those with no position get the object's.
func (e *expansion) record(about *kube.Object, err error) {
	for _, f := range finding.From(err).At(about.Position) {
		f.Object = cmp.Or(f.Object, about.Ref)
		optedOut := f.Check == checks.UnseenWorkloads.Name && e.annotatedProfile(about) == keys.ProfileNone
		if !optedOut && !checks.IsIgnored(about, f.Check) {
			e.findings = append(e.findings, f)
		}
	}
}

// admit prepares an object of an expansion, and reports whether the render should see it.
func (e *expansion) admit(item *manifest.Item) bool {
	item.PlaceIn(e.run.namespace)
	if item.IsManagedVPA() {
		// A VPA of this config is an earlier output. One of another config stays in the cluster, so it counts.
		delete(item.Labels, keys.Managed)
		return !slices.Contains([]string{"", e.config.Name}, item.Annotations[keys.Config])
	}
	e.clearUnknownScaling(item)
	return !item.IsLocalConfig() && (!e.isWorkload(item) || e.dropUnknown(item.Object))
}

func (e *expansion) isWorkload(item *manifest.Item) bool {
	return item.Pods != nil && item.Deploys == nil && e.kinds.IsWorkload(item.GroupKind())
}
