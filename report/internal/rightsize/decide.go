package rightsize

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/report/internal/live"
)

// A decision is about one resource of one container.
type decision struct {
	container *kube.Container
	resource  corev1.ResourceName
	// from is zero where nothing is requested. Both are in live.Units.
	from, to int64
	// withLimit is true if the limit moves too.
	withLimit bool
	// skipped says why nothing changes, and note what there is to know about a change.
	skipped, note string
	// doubtful marks a cut whose confidence could not be judged.
	doubtful bool
	// passedLimit is the live workload's limit, if the new request is above it.
	passedLimit string
}

// obstacle says why a whole workload is left alone, or returns "".
func obstacle(m *match) string {
	// A recommendation still holds with no pods running, and the sources know the requests if the cluster did not tell.
	for _, problem := range m.vpa.Problems {
		if problem.Reason != live.NoPods && problem.Reason != live.TargetUnread && problem.Reason != live.CappedByLimit {
			return fmt.Sprintf("VPA %s is not working: %s", m.vpa.Name, problem.Message)
		}
	}
	if m.template.HasPodResources {
		return "it has pod-level resources, which VPA does not support"
	}
	if hidesGuaranteed(m.template, m.vpa.Workload) {
		return "it runs as Guaranteed, which its placeholders hide; edit it by hand"
	}
	for i, c := range m.template.Containers {
		if m.template.Container(c.Name) != &m.template.Containers[i] {
			return fmt.Sprintf("two of its containers are named %s; rename one", c.Name)
		}
	}
	return ""
}

func (o Options) decide(m *match) {
	guaranteed := isGuaranteed(m.template)
	for i := range m.template.Containers {
		for _, name := range kube.Resources {
			d := &decision{container: &m.template.Containers[i], resource: name, withLimit: guaranteed}
			d.skipped = o.size(d, m)
			m.decisions = append(m.decisions, d)
		}
	}
	o.keepBurstable(m)
}

// size finds the new value, or says why there is none.
func (o Options) size(d *decision, m *match) (skipped string) {
	if scaler := scalerOn(d, slices.Concat(m.vpa.Scalers, m.scalers())); scaler != nil {
		return fmt.Sprintf("%s %s scales on it", scaler.Kind, scaler.Name)
	}
	if !m.vpa.Controls(d.container.Name, d.resource) {
		return "the VPA does not control it"
	}
	i := slices.IndexFunc(m.vpa.Containers, func(c live.Container) bool { return c.Name == d.container.Name })
	if i < 0 || m.vpa.Containers[i].For(d.resource) == nil {
		return "no recommendation yet"
	}
	r := m.vpa.Containers[i].For(d.resource)
	if r.Confidence == live.Low && !o.AllowLowConfidence {
		return lowConfidence(d.resource, r)
	}
	for _, amounts := range []kube.Amounts{d.container.Requests, d.container.Limits} {
		if amounts.IsPlaceholder(d.resource) {
			return fmt.Sprintf("%.40q is not a quantity; edit it by hand", amounts.Text(d.resource))
		}
	}
	request, _ := d.container.Request(d.resource)
	d.from, d.to = live.Units(d.resource, request), r.Target
	d.doubtful = r.Confidence == live.Unknown && d.to < d.from
	if r.Capped != "" {
		d.note = fmt.Sprintf("held by %s; unbounded it would be %s", r.Capped, live.Text(d.resource, r.Uncapped))
	}
	d.holdUnderLimit()
	return cmp.Or(o.tooSmall(d), d.checkLiveLimit(m.vpa.Workload))
}

func lowConfidence(name corev1.ResourceName, r *live.Recommendation) string {
	if r.IsWide() {
		return fmt.Sprintf("low confidence: the range reaches %s, over %d times the target %s", live.Text(name, r.Upper), policy.WidestRange, live.Text(name, r.Target))
	}
	return "low confidence: the recommender has little history"
}

func scalerOn(d *decision, scalers []*kube.Object) *kube.Object {
	for _, scaler := range scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if metric.Resource == d.resource && (metric.Container == "" || metric.Container == d.container.Name) {
				return scaler
			}
		}
	}
	return nil
}

func (o Options) tooSmall(d *decision) (skipped string) {
	switch change := math.Abs(float64(d.to - d.from)); {
	case d.to <= 0:
		skipped = "the request would be zero"
	case change == 0:
		skipped = "already " + live.Text(d.resource, d.to)
	case change*100 < o.Threshold*float64(d.from):
		skipped = fmt.Sprintf("%s → %s is under the threshold of %v%%", live.Text(d.resource, d.from), live.Text(d.resource, d.to), o.Threshold)
	default:
		return ""
	}
	if d.note != "" {
		skipped += ", " + d.note
	}
	return skipped
}

// sections returns the parts of resources that take the new value. A request that is left to follow its limit stays so.
func (d *decision) sections() []section {
	switch {
	case !d.withLimit:
		return []section{requests}
	case d.container.Requests.Text(d.resource) == "":
		return []section{limits}
	}
	return sections
}

// resized returns a copy of a template with the decisions carried out.
func resized(template *kube.Template, decisions []*decision) *kube.Template {
	after := *template
	after.Containers = slices.Clone(template.Containers)
	for _, d := range decisions {
		if d.skipped != "" {
			continue
		}
		for _, s := range d.sections() {
			s.set(after.Container(d.container.Name), d.resource, d.value())
		}
	}
	return &after
}

// giveUp takes back a change that cannot be written.
func (d *decision) giveUp(cause, fix string) {
	d.skipped = fmt.Sprintf("not set to %s, as %s; %s", d.value(), cause, fix)
}

func (d *decision) value() string { return live.Text(d.resource, d.to) }

// A section is a key under a container's resources.
type section string

const (
	requests section = "requests"
	limits   section = "limits"
)

var sections = []section{requests, limits}

func (s section) of(c *kube.Container) *kube.Amounts {
	if s == requests {
		return &c.Requests
	}
	return &c.Limits
}

func (s section) set(c *kube.Container, name corev1.ResourceName, value string) {
	if name == corev1.ResourceCPU {
		s.of(c).CPU = value
	} else {
		s.of(c).Memory = value
	}
}
