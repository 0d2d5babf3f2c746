package source

import (
	"cmp"
	"errors"
	"maps"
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
	// known has the objects so far, by cluster.
	known map[string]objectIndex
	// claimed has the deployers and workloads so far: a cluster has each only once.
	claimed map[claim]*manifest.Item
	// contested has the workloads that a second deployer makes otherwise.
	contested map[*manifest.Item]bool
	// entries has the builds at which Flux starts, until the paths are held against them.
	entries map[*kube.Object]Output
	pending []*task
	done    int

	builds    []Output
	items     []*manifest.Item
	outcomes  []Outcome
	general   finding.List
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
	for _, builder := range l.Builders {
		if b, isBootstrapper := builder.(Bootstrapper); isBootstrapper && l.run.deployedRef == "" {
			l.run.deployedRef = b.DeployedRef(l.run, roots)
		}
	}
	l.shadowed = map[*kube.Object]bool{}
	for {
		l.destinations, l.Contested = map[string][]*kube.Object{}, false
		e := &expansion{load: l, known: map[string]objectIndex{}, claimed: map[claim]*manifest.Item{}}
		e.contested, e.entries = map[*manifest.Item]bool{}, map[*kube.Object]Output{}
		if e.follow(roots) {
			l.Builds = append(l.Builds, e.builds...)
			l.expanded, l.Outcomes = e.items, e.outcomes
			l.ofPaths = append(l.ofPaths, e.general...)
			return
		}
		clear(l.run.wants)
	}
}

func (e *expansion) indexOf(o *kube.Object) objectIndex {
	cluster := o.ClusterName()
	if _, found := e.known[cluster]; !found {
		e.known[cluster] = objectIndex{deployed: itemsByKey{}, written: itemsByKey{}}
	}
	return e.known[cluster]
}

// follow returns false if the expansion must start over.
func (e *expansion) follow(roots []*manifest.Item) (finished bool) {
	written := map[sourceID][]*manifest.Item{}
	for _, item := range roots {
		if e.shadowed[item.Object] {
			e.indexOf(item.Object).written[item.Key(e.run.namespace)] = item
		} else if !item.IsLocalConfig() {
			id := e.sourceOf(item)
			written[id] = append(written[id], item)
			e.register(item)
		}
	}
	for _, item := range e.implied {
		e.items = append(e.items, item)
		e.register(item)
	}
	for len(e.pending) > 0 {
		before := len(e.items)
		e.runBatch(e.nextBatch())
		if e.shadow(written, e.items[before:]) || e.shadowLeftOut(written) {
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
	e.indexOf(item.Object).deployed[key] = item
	if item.Deploys == nil || !e.followsAll && !slices.Contains(e.implied, item) {
		return
	}
	item.Deploys.Followed = true
	deployers := item.Deployers()
	isItself := func(o *kube.Object) bool {
		return o.Key(e.run.namespace) == key && o.ClusterName() == item.ClusterName()
	}
	switch {
	case e.isExcluded(item):
	case slices.ContainsFunc(deployers, isItself):
		// It manages itself, as Flux's first Kustomization and an app of apps often do.
	case IsUnknown(item.Name, item.Namespace) && !mayHaveAnyName(item):
		e.record(item.Object, errUnknownName)
	case len(deployers) >= maxDepth:
		problem := finding.Errorf(item.Position, "deployers nest deeper here than the limit of %d", maxDepth)
		e.record(item.Object, problem.WithFix("check whether one deploys a renamed copy of itself"))
	case e.done+len(e.pending) >= maxDeployers:
		problem := finding.Errorf(finding.Position{}, "there are more deployers than the limit of %d", maxDeployers)
		e.record(rootOf(item.Object).object, problem.WithFix("render the cluster in parts"))
	default:
		req := newRequest(item, key.Namespace, e.indexOf(item.Object))
		build := e.plan(req)
		if build != nil && (IsUnknown(item.Name, item.Namespace) || e.claim(item, req.cluster())) {
			e.pending = append(e.pending, &task{req: req, build: build, waitedAt: -1})
			e.addDestination(req.Step.Cluster, item.Object)
		}
	}
}

// mayHaveAnyName is true where the build shows what an unknown name reaches: for a HelmRelease, and for
// a Kustomization that a ResourceSet names by the id of an input.
func mayHaveAnyName(item *manifest.Item) bool {
	deployers := item.Deployers()
	isOfSet := len(deployers) > 0 && deployers[0].GroupKind() == kube.ResourceSetKind
	return item.GroupKind() == kube.HelmReleaseKind ||
		isOfSet && item.GroupKind() == kube.FluxKustomizationKind && !IsUnknown(item.Namespace)
}

func (e *expansion) isExcluded(deployer *manifest.Item) bool {
	return Excludes(e.config, deployer.Position.File) || Excludes(e.config, e.sourceOf(deployer).file)
}

func (e *expansion) addDestination(cluster string, deployer *kube.Object) {
	if root := rootOf(deployer).object; cluster != "" && !slices.Contains(e.destinations[cluster], root) {
		e.destinations[cluster] = append(e.destinations[cluster], root)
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
	return t.req.known.deployed[t.req.awaited] != nil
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
		t.waitedAt = started
		if !errors.Is(errs[i], errWaiting) {
			outputs[i].Findings = slices.Concat(outputs[i].Findings, t.req.warnOfGaps(e.run, t.build.Fields))
			t.build = nil
			e.done++
			e.run.learn(manifest.Items(outputs[i].Documents))
		}
	}
	e.pending = slices.DeleteFunc(e.pending, func(t *task) bool { return t.build == nil })
	for i, t := range batch {
		if t.build == nil {
			e.take(t.req, outputs[i], errs[i])
		}
	}
}

// take adds what a deployer's build made.
func (e *expansion) take(req *Request, made Output, err error) {
	made.cluster, made.Files = req.cluster(), slices.Concat(made.Files, req.Step.Files)
	e.recordIn(made.cluster, req.Item.Object, errors.Join(made.Findings.Err(), err))
	for _, cluster := range slices.Sorted(maps.Keys(made.Unseen)) {
		e.recordIn(cluster, req.Item.Object, made.Unseen[cluster])
		e.addDestination(cluster, req.Item.Object)
	}
	e.builds = append(e.builds, made)
	if made.LeavesOut != nil {
		e.entries[rootOf(req.Item.Object).object] = made
	}
	for _, item := range manifest.Items(made.Documents) {
		if e.admit(item) {
			e.items = append(e.items, item)
			e.register(item)
		}
	}
}

// warnOfMovedOutput finds a kustomization that would take the VPAs away from their workloads.
func (e *expansion) warnOfMovedOutput() {
	for _, build := range slices.Concat(e.Builds, e.builds) {
		to := build.MovesOutputTo
		isElsewhere := func(item *manifest.Item) bool { return e.isWorkload(item) && item.Namespace != to }
		if to != "" && slices.ContainsFunc(e.items, isElsewhere) {
			e.general = append(e.general, checks.DanglingTarget.Finding(build.ListsOutputAt,
				"give the output a folder and a deployer of its own",
				"it would move all VPAs of the output to the namespace %s, away from their workloads", to))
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
