package sources

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
)

// User is something that uses a file, and whose workloads are unknown.
type User struct {
	Name string
	// MayLimit is true if what it adds to the file might set a limit.
	MayLimit bool
}

type users struct {
	// certain are known to be other deployments than the set's.
	certain []User
	// possible may include the one that deploys the set itself.
	possible []User
	// isFollowed is true if the set reaches the file through a deployer of its own. All users are then certain.
	isFollowed bool
}

// Unseen returns the users of a workload's file, or of a deployer on the way to it.
// clusters is the number of clusters that have evidence for the workload.
func (o *Others) Unseen(w *Workload, file string, clusters int) (all []User) {
	files := []string{file}
	for _, deployer := range w.Deployers() {
		// Whoever else builds a HelmRelease gets its values only by way of the file.
		if !deployer.IsFromChart() && deployer.GroupKind() != kube.HelmReleaseKind {
			files = append(files, Written(deployer).Position.File)
		}
		if deployer.GroupKind() == kube.ApplicationSetKind && isPartlyUnseen(w.Load, deployer) {
			all = append(all, User{Name: "the rest of " + deployer.String()})
		}
	}
	for _, file := range files {
		found, known := o.users[file]
		if !known {
			found = o.usersOf(source.Canonical(file))
			o.users[file] = found
		}
		all = append(all, found.certain...)
		// Each cluster in view accounts for one of the possible users.
		if len(found.possible) > max(clusters, 1) {
			all = append(all, found.possible...)
		}
	}
	slices.SortFunc(all, func(a, b User) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(all)
}

func isPartlyUnseen(l *Load, deployer *kube.Object) bool {
	return slices.ContainsFunc(l.Input.Findings, func(f finding.Finding) bool {
		return f.Check == checks.UnseenWorkloads.Name && f.Object == deployer.Ref
	})
}

func (o *Others) usersOf(file string) users {
	builds := o.buildsOf(file)
	own := slices.DeleteFunc(slices.Clone(builds), func(build string) bool { return !o.inView[build] })
	found := o.deployersOf(file, own)
	for _, build := range builds {
		if o.inView[build] || o.built[build] {
			continue
		}
		user := User{displayPath(filepath.Dir(build)), o.buildMayLimit(build)}
		if len(own) > 0 {
			found.certain = append(found.certain, user)
		} else {
			found.possible = append(found.possible, user)
		}
	}
	for _, chart := range o.checkout.chartsNaming(file, own) {
		if chartFile := filepath.Join(chart, helm.ChartFile); o.inView[chartFile] {
			found.certain = append(found.certain, o.deployersOf(chartFile, nil).certain...)
			found.isFollowed = true
		} else {
			found.possible = append(found.possible, User{Name: "the chart " + displayPath(chart)})
		}
	}
	if found.isFollowed {
		return users{certain: slices.Concat(found.certain, found.possible)}
	}
	return found
}

// deployersOf returns the deployers that were not followed, and that read a file or build one of some kustomizations.
func (o *Others) deployersOf(file string, kustomizations []string) (found users) {
	for _, d := range o.checkout.deployersOf(file, kustomizations) {
		if o.followed[deployerKey{d.Position.File, d.Name}] {
			found.isFollowed = true
		} else {
			found.possible = append(found.possible, o.usersBy(d)...)
		}
	}
	if found.isFollowed {
		found.certain, found.possible = found.possible, nil
	}
	return found
}

// usersBy counts a deployer once for each cluster's kustomization that has it.
func (o *Others) usersBy(d deployer) (all []User) {
	mayLimit := d.mayLimit || o.mentionsLimits(d.values)
	builds := o.buildsOf(d.Position.File)
	user := func(path string, mayLimit bool) User {
		return User{fmt.Sprintf("%s %s (%s)", d.Kind, d.Name, displayPath(path)), mayLimit}
	}
	if len(builds) < 2 {
		return []User{user(d.Position.File, mayLimit)}
	}
	for _, build := range builds {
		all = append(all, user(filepath.Dir(build), mayLimit || o.mentionsLimits([]string{build})))
	}
	return all
}

// buildMayLimit is mentionsLimits for all the files of a kustomization.
// It is cached, since it is asked again for each of those files.
func (o *Others) buildMayLimit(kustomization string) bool {
	mayLimit, known := o.mayLimit[kustomization]
	if !known {
		mayLimit = o.mentionsLimits(o.index.Within([]string{kustomization}))
		o.mayLimit[kustomization] = mayLimit
	}
	return mayLimit
}

// mentionsLimits reports whether one of the files that the set has not read might set a limit.
func (o *Others) mentionsLimits(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		if o.inView[file] {
			return false
		}
		data, _ := (&source.Disk{}).ReadFile(file) // an unreadable file sets nothing
		return bytes.Contains(data, []byte(kube.Limits))
	})
}
