package rightsize

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// words has those of each reason, with {amount}, {who}, {detail} and {fix} for its fields.
var words = map[decide.Code]string{
	decide.AlreadyRight:   "already {amount}",
	decide.UnderThreshold: "{amount} is too small a change",
	decide.SmallSaving:    "{amount} would save less than minSaving",
	decide.NotSelected:    "this resource is not sized",
	decide.OptedOut:       "{who} has " + keys.Rightsize + ": " + keys.RightsizeDisabled,
	decide.NotWorking:     "VPA {who} is not working: {detail}",
	decide.NotDeployed:    "in {who} it has {detail}, so Git is ahead or this is another cluster; deploy it first",
	decide.Unsupported:    "{detail}",
	decide.Guaranteed:     "its limit would have to fall too, as the two must stay equal; limit: follow allows that",
	decide.SideEffect:     "not set to {amount}, as that would also change {detail} of {who}",
	decide.UnseenReader: "not set to {amount}, as {who} cannot be built and may read {detail}; " +
		"bring that into view, or put it under exclude",
	decide.Namesake: "not set to {amount}, as {who} in {detail} has the same value, and no build accounts for it; " +
		"add its build, or use --patch",
	decide.Unwritable:   "not set to {amount}, as {detail}; {fix}",
	decide.Overridden:   "not set to {amount}, as {detail}; {fix}",
	decide.Refused:      "not set to {amount}, as {detail}; {fix}",
	decide.OverQuota:    "not set to {amount}, as {detail} in ResourceQuota {who}; raise that first",
	decide.NodeTooSmall: "not set to {amount}, as the pod would not fit a node with {detail}",
	decide.Limit:        "held by a limit of {amount}",

	decide.ByTarget:    "target {amount} in {who}",
	decide.BySamples:   "{amount} by its histogram in {who}, as the target is VPA's floor",
	decide.ByHistory:   "target {amount} by Prometheus in {who}",
	decide.ByKill:      "OOM-killed at {amount} in {who}, plus 15%",
	decide.Quiet:       "any less would bring it near to scaling",
	decide.FullUse:     "any less would need a target above 100%",
	decide.ByPeak:      "peak {amount} in {who}, plus 15%",
	decide.Headroom:    "{amount} with headroom",
	decide.MaxCut:      "held by maxCut at {amount}",
	decide.Min:         "held by min at {amount}",
	decide.TooCoarse:   "which is too coarse a figure to raise on",
	decide.Rounded:     "rounded up",
	decide.MinAllowed:  "held by minAllowed at {amount}",
	decide.MaxAllowed:  "held by maxAllowed at {amount}",
	decide.UpperBound:  "held by VPA's upper bound, as it is the limit too",
	decide.Burstable:   "held under its limit, so that the pod stays Burstable",
	decide.Rival:       "{who} builds it too, and counts until it is under exclude",
	decide.SharedLimit: "its limit is shared",
}

// wordsFor returns the words of a reason, which for some depend on its fields.
func wordsFor(r decide.Reason) string {
	pick := func(field, with, without string) string {
		if field != "" {
			return with
		}
		return without
	}
	switch r.Code {
	case decide.Scaled:
		return pick(r.Detail, "{who} scales on it, and {detail}", "held by {who} at {amount}")
	case decide.NoEvidence:
		lack := pick(r.Detail, "Prometheus has no sample of it in {who}, or its VPA leaves it out; "+
			"a pod that lives for less than two scrapes has none", "no VPA in {who} has a recommendation for it")
		return pick(r.Who, lack,
			"no evidence in view is from its cluster; add that with --from "+pick(r.Fix, "{fix}",
				"NAME")+"=FILE or --contexts")
	case decide.Unpaired:
		return pick(r.Detail, "{detail}", "nothing says that {who} is its cluster; "+
			pick(r.Fix, "if it is, write --from {fix}=FILE or --contexts {fix}=CONTEXT",
				"keep one of its builds, or exclude the others"))
	case decide.Heap:
		return pick(r.Detail, "held by its heap, {detail}, and a quarter beside it",
			"its heap may be taken from its size")
	case decide.LimitRange:
		return pick(r.Who, "not set to {amount}, as the {detail} of LimitRange {who} would refuse its pods",
			"held by a LimitRange at {amount}")
	case decide.Shared:
		return pick(r.Fix, "{who} use one value, and their needs differ; {fix}", "{who} uses the same value")
	}
	return words[r.Code]
}

// A Style writes the parts of a reason that are not ours: a Name of the user's, or a Text that may have some.
type Style struct{ Name, Text func(string) string }

func asItIs(text string) string { return text }

// Plain leaves both as they are.
var Plain = Style{asItIs, asItIs}

func (s Style) say(r decide.Reason, resource corev1.ResourceName) string {
	if r.Doubt.Code != "" {
		return "in " + s.Name(r.Who) + ", " + s.Text(r.Doubt.String())
	}
	fields := strings.NewReplacer("{amount}", evidence.Text(resource, r.Amount), "{who}", s.Name(r.Who),
		"{detail}", s.Text(r.Detail), "{fix}", s.Text(r.Fix))
	switch text := fields.Replace(wordsFor(r)); {
	case r.Cause == nil:
		return text
	case r.Code == decide.Unpaired:
		return text + "; " + s.say(*r.Cause, resource)
	default:
		return text + ": " + s.say(*r.Cause, resource)
	}
}

// Why says how an outcome came about.
func (s Style) Why(o decide.Outcome) string {
	var steps []string
	for _, step := range o.Steps {
		steps = append(steps, s.say(step, o.Resource))
	}
	switch {
	case o.Skip.Code.IsContent():
		return s.say(o.Skip, o.Resource) + ": " + strings.Join(steps, ", ")
	case o.Skip.IsSet():
		return s.say(o.Skip, o.Resource)
	}
	return strings.Join(steps, ", ")
}

// Describe is Why in plain words, with what becomes of the limit.
func Describe(o decide.Outcome) string {
	if o.To.Limit == o.From.Limit {
		return Plain.Why(o)
	}
	return Plain.Why(o) + ", with its limit, " + evidence.Change(o.Resource, o.From.Limit, o.To.Limit)
}

// describeDifference names the figure that a cluster has, where the sources have another.
func describeDifference(o decide.Outcome, inSources decide.Size) string {
	what, live, built := "request", o.From.Request, inSources.Request
	if live == built {
		what, live, built = "limit", o.From.Limit, inSources.Limit
	}
	text := func(amount int64) string {
		if amount == 0 {
			return "none"
		}
		return evidence.Text(o.Resource, amount)
	}
	return fmt.Sprintf("%s as the %s %s of %s, and here %s", text(live), o.Resource, what, o.Container, text(built))
}

func describeTarget(running decide.Scaling, inSources int64) string {
	return fmt.Sprintf("%d%% as the %s target of %s, and here %d%%", running.Percent, running.Resource, running.Scaler,
		inSources)
}

// joinNames joins names, and counts those past the first few.
func joinNames(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
