package source

import "github.com/vpagen/vpagen/internal/parallel"

// A queue holds the work that a walk of the paths found. Builds run in parallel, but only steps change the Input,
// and they run one by one. So the result does not depend on which build finishes first.
type queue struct {
	builds []*queuedBuild
	steps  []func() error
}

type queuedBuild struct {
	plannedBuild
	output Output
	err    error
}

func (l *load) enqueue(step func() error) { l.queue.steps = append(l.queue.steps, step) }

// enqueueError reports a problem of the walk after those of the work that was found before it.
func (l *load) enqueueError(err error) {
	if err != nil {
		l.enqueue(func() error { return err })
	}
}

// enqueueConfig offers a folder's config, if it has one.
func (l *load) enqueueConfig(folder string) error {
	offer, err := readFolderConfig(&l.run.Disk, folder)
	if offer != nil {
		l.folderConfigs = append(l.folderConfigs, *offer)
		l.enqueue(func() error {
			l.configs.offer(*offer)
			return nil
		})
	}
	return err
}

func (l *load) enqueueBuild(planned plannedBuild) {
	// A build reads only the files that it lists, so it would miss the folder's config.
	l.enqueueError(l.enqueueConfig(planned.Folder))
	build := &queuedBuild{plannedBuild: planned}
	l.queue.builds = append(l.queue.builds, build)
	l.enqueue(func() error { return l.addBuild(build) })
}

func (l *load) addBuild(build *queuedBuild) error {
	output := build.output
	output.Kind, output.File = build.Kind, build.File
	for _, config := range output.Configs {
		l.configs.offer(config)
	}
	l.Documents = append(l.Documents, output.Documents...)
	l.implied = append(l.implied, output.Deployers...)
	l.Builds = append(l.Builds, output)
	l.ofPaths = append(l.ofPaths, output.Findings...)
	return build.err
}

func (l *load) runQueue() {
	builds := l.queue.builds
	parallel.Compute(len(builds), func(i int) { builds[i].output, builds[i].err = builds[i].Make() })
	for _, step := range l.queue.steps {
		l.report(step())
	}
	l.queue = queue{}
}
