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
	// apart are other deployments than the set's. Any of around may be the one that deploys the set itself.
	apart, around []User
	// isFollowed is true if the set itself gets to the file by a deployer, so that none is around it.
	isFollowed bool
}

// Unseen returns the users of a workload's file, or of a deployer on the way to it. clusters is how many have evidence for it.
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
		if all = append(all, found.apart...); len(found.around) > max(clusters, 1) {
			all = append(all, found.around...)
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
		user := User{shown(filepath.Dir(build)), o.mentionsLimits(o.index.Within([]string{build}))}
		if len(own) > 0 {
			found.apart = append(found.apart, user)
		} else {
			found.around = append(found.around, user)
		}
	}
	for _, chart := range o.checkout.chartsNaming(file, own) {
		if chartFile := filepath.Join(chart, helm.ChartFile); o.inView[chartFile] {
			found.apart, found.isFollowed = append(found.apart, o.deployersOf(chartFile, nil).apart...), true
		} else {
			found.around = append(found.around, User{Name: "the chart " + shown(chart)})
		}
	}
	if found.isFollowed {
		return users{apart: slices.Concat(found.apart, found.around)}
	}
	return found
}

// deployersOf returns those that were not followed, and that read a file or build one of some kustomizations.
func (o *Others) deployersOf(file string, kustomizations []string) (found users) {
	for _, d := range o.checkout.deployers {
		switch {
		case !d.deploys(file, kustomizations):
		case o.followed[writtenAs{d.Position.File, d.Name}]:
			found.isFollowed = true
		default:
			found.around = append(found.around, o.usersBy(d)...)
		}
	}
	if found.isFollowed {
		found.apart, found.around = found.around, nil
	}
	return found
}

// usersBy counts a deployer once for each cluster's kustomization that has it.
func (o *Others) usersBy(d deployer) (all []User) {
	mayLimit := d.mayLimit || o.mentionsLimits(d.values)
	builds := o.buildsOf(d.Position.File)
	if len(builds) < 2 {
		return []User{{fmt.Sprintf("%s %s (%s)", d.Kind, d.Name, shown(d.Position.File)), mayLimit}}
	}
	for _, build := range builds {
		all = append(all, User{fmt.Sprintf("%s %s (%s)", d.Kind, d.Name, shown(filepath.Dir(build))), mayLimit || o.mentionsLimits([]string{build})})
	}
	return all
}

// mentionsLimits looks at the files that the set has not read.
func (o *Others) mentionsLimits(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		if o.inView[file] {
			return false
		}
		data, _ := (&source.Disk{}).ReadFile(file) // then it sets nothing
		return bytes.Contains(data, []byte(kube.Limits))
	})
}
