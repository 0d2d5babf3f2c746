package rightsize

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
)

// builds asks the checkout's builds what drafts do.
type builds struct {
	*planner
	before     objects
	byIdentity map[identity]*subject
	triggersOf map[identity][]*trigger
	// marked has the objects of the last build with markers, and markers what that had at each place.
	marked  objects
	markers map[decide.Place]string
	random  map[*source.Release]map[probe.Field]bool
}

func newBuilds(p *planner) *builds {
	b := &builds{planner: p, before: indexOf(p.checkout.Deployments), byIdentity: map[identity]*subject{}}
	b.random, b.triggersOf = map[*source.Release]map[probe.Field]bool{}, map[identity][]*trigger{}
	for _, s := range p.subjects {
		b.byIdentity[b.identityOf(s.deployment, s.Object)] = s
		for _, t := range s.triggers {
			id := b.identityOf(s.deployment, t.scaler)
			b.triggersOf[id] = append(b.triggersOf[id], t)
		}
	}
	return b
}

func (b *builds) identityOf(d *fleet.Deployment, o *kube.Object) identity {
	id := identity{Identity: d.IdentityOf(o)}
	for b.before.items[id].Object != o {
		id.occurrence++
	}
	return id
}

// with builds the checkout with amounts at their places. It returns no objects if no build would see those.
func (b *builds) with(amounts map[decide.Place]string) (objects, error) {
	set, _, err := b.draft(amounts)
	drafts := b.asBuilt(set, amounts)
	if err != nil || len(drafts) == 0 {
		return objects{}, err
	}
	deployments, err := b.checkout.Rebuild(b.Context, drafts)
	return indexOf(deployments), err
}

// fieldsOf returns an object's scalars by their paths. An object that is nil has none.
func fieldsOf(item *manifest.Item) map[string]string {
	fields := map[string]string{}
	if item != nil {
		for field, text := range probe.FieldsOf([]*manifest.Item{item}) {
			fields[field.Path] = text
		}
	}
	return fields
}

func (b *builds) sideEffect(id identity, path string) decide.Reason {
	who := fmt.Sprintf("%s (%s)", id.Object, id.Root)
	if item := b.before.items[id]; item != nil && item.Deploys != nil {
		return decide.Reason{Code: decide.UnseenReader, Who: who, Detail: "it"}
	}
	return decide.Reason{Code: decide.SideEffect, Who: who, Detail: path}
}

// schemaPath finds the values that Helm 3 and Helm 4 name when a schema refuses them.
var schemaPath = regexp.MustCompile(`- (?:at '/)?([\w./-]+)'?:`)

// refusedBySchemas returns the places that a chart's failure names, each with that failure.
func (b *builds) refusedBySchemas(after objects, amounts map[decide.Place]string) map[decide.Place]finding.Finding {
	refused := map[decide.Place]finding.Finding{}
	for id, problem := range after.newFailures(b.before) {
		for _, match := range schemaPath.FindAllStringSubmatch(problem.Message, -1) {
			for number := range amounts {
				at := b.places[number]
				owner := at.owner()
				if strings.HasPrefix(owner.Deployment, id.Deployment) && owner.Deployer == id.Object &&
					strings.HasPrefix(at.ValuesPath.String()+".", strings.ReplaceAll(match[1], "/", ".")+".") {
					refused[number] = problem
				}
			}
		}
	}
	return refused
}
