package rightsize

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
)

// A retargeting finds the places for the targets that move with their requests.
type retargeting struct {
	*builds
	all []*trigger
	// users has the triggers that each place is known to reach. It is nil until the first target moves.
	users   map[decide.Place][]*trigger
	scalers map[*kube.Object]*locate.Workload
}

func newRetargeting(b *builds) *retargeting {
	r := &retargeting{builds: b}
	for _, s := range b.subjects {
		r.all = append(r.all, s.triggers...)
	}
	return r
}

// add adds the targets to the amounts. If one has no place, it fixes that and returns false: its requests must then be
// decided again, as both change or neither.
func (r *retargeting) add(amounts map[decide.Place]string) (isWhole bool, _ error) {
	moving := slices.DeleteFunc(slices.Clone(r.all), func(t *trigger) bool { return !t.moves() })
	if len(moving) > 0 && r.users == nil {
		if err := r.findOrigins(); err != nil {
			return false, err
		}
		r.findLayers()
	}
	isWhole = true
	for _, t := range moving {
		if i := slices.IndexFunc(t.places, func(number decide.Place) bool { return r.serves(number, t) }); i >= 0 {
			t.place, amounts[t.places[i]] = t.places[i], strconv.FormatInt(t.wanted(), 10)
		} else {
			t.pod.Scalings[t.index].Fixed, isWhole = r.whyFixed(t), false
		}
	}
	return isWhole, nil
}

// serves is true for a place whose users agree. Where all leave the team's value, the lowest target stays, since that
// goes with the largest request.
func (r *retargeting) serves(number decide.Place, t *trigger) bool {
	return !r.known.Holds[number].IsSet() && !slices.ContainsFunc(r.users[number], func(other *trigger) bool {
		mayLeave := !r.places[number].IsNew && other.moves() && other.wanted() > t.wanted()
		return other.wanted() != t.wanted() && !mayLeave
	})
}

func (r *retargeting) whyFixed(t *trigger) decide.Reason {
	name := t.scaler.ShortName()
	for _, number := range t.places {
		if hold := r.known.Holds[number]; hold.Code == decide.Unwritable || hold.Code == decide.Refused {
			return unmovable(name, hold.Detail)
		}
	}
	if len(t.places) > 0 {
		return unmovable(name, "no place for that reaches this workload alone; give it a target of its own")
	}
	return unmovable(name, "nothing that can be edited sets it")
}

func (r *retargeting) offer(t *trigger, at *locate.Location) {
	number := r.numberOf(at, decide.Figure{})
	if slices.Contains(t.places, number) {
		return
	}
	r.places[number].subject = cmp.Or(r.places[number].subject, t.subject)
	r.hold(number, cmp.Or(at.Obstacle, r.unseenReader(at)))
	if others := r.namesakesOf(t.subject); len(others) > 0 && !at.IsNew {
		r.hold(number, decide.Reason{Code: decide.Namesake, Who: others[0].String(), Detail: others[0].cluster})
	}
	t.places, r.users[number] = append(t.places, number), append(r.users[number], t)
}

// findOrigins writes a marker over each scalar that could be a target, builds once, and sees who gets which.
func (r *retargeting) findOrigins() error {
	r.users, r.scalers = map[decide.Place][]*trigger{}, map[*kube.Object]*locate.Workload{}
	percents := map[string]bool{}
	inputs := map[*source.Input]bool{}
	parts := cached(chartPartsOf)
	for _, t := range r.all {
		percents[strconv.FormatInt(t.metric().Percent, 10)] = true
		inputs[t.deployment.Input] = true
		r.scalers[t.scaler] = &locate.Workload{Workload: &kube.Workload{Object: t.scaler}, Build: t.deployment.ID}
		if t.scaler.IsFromChart() {
			r.addRelease(r.scalers[t.scaler], parts(t.deployment.Input.Whole()))
		}
	}
	markers := map[decide.Place]string{}
	for _, s := range r.scalarsIn(inputs) {
		if s.MayBeTarget && percents[s.Value] {
			number := r.numberOf(s.Location, decide.Figure{})
			markers[number] = strconv.Itoa(requestMarkers + int(number))
		}
	}
	marked, err := r.with(markers)
	for _, t := range r.all {
		number := decide.Place(r.percentIn(marked, t) - requestMarkers)
		scaler := r.scalers[t.scaler]
		if markers[number] != "" && r.locator.MayEdit(r.places[number].Location, scaler) &&
			(scaler.Release == nil || !t.isPathsChart()) {
			r.offer(t, r.places[number].Location)
		}
	}
	return err
}

// percentIn returns a trigger's target in a build, or zero if that lacks it.
func (b *builds) percentIn(build objects, t *trigger) int64 {
	item := build.items[b.identityOf(t.deployment, t.scaler)]
	if item == nil || item.Scaler == nil || t.ofScaler >= len(item.Scaler.Metrics) {
		return 0
	}
	return item.Scaler.Metrics[t.ofScaler].Percent
}

// fieldOf returns the path of a trigger's target among its scaler's fields.
func (b *builds) fieldOf(t *trigger) string {
	return probe.PathIn(b.before.items[b.identityOf(t.deployment, t.scaler)].Tree(), t.metric().Path)
}

// findLayers costs a render for each trigger of a chart. Those that stay need theirs too, to keep others out of them.
func (r *retargeting) findLayers() {
	triggers := slices.DeleteFunc(slices.Clone(r.all), func(t *trigger) bool { return t.metric().Path == nil })
	paths := make([]probe.Path, len(triggers))
	source.WithRun(r.Context, func(run *source.Run) {
		parallel.Compute(len(triggers), func(i int) {
			if t := triggers[i]; r.scalers[t.scaler].Release != nil {
				field := probe.FieldOf(t.scaler.Origin.Rendered, r.fieldOf(t))
				paths[i] = probe.Target(run, r.scalers[t.scaler].Release, field,
					strconv.FormatInt(t.metric().Percent, 10))
			}
		})
	})
	for i, t := range triggers {
		if len(t.places) > 0 {
			origin := r.places[t.places[0]].Location
			origin.ValuesPath = firstPath(origin.ValuesPath, paths[i])
		}
		for _, at := range r.locator.TargetLayers(r.scalers[t.scaler], t.metric(), paths[i]) {
			// One that has a value is the origin again, by another address.
			if at.IsNew || len(t.places) == 0 {
				r.offer(t, at)
			}
		}
	}
}
