package rightsize

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
)

func (d *decision) holdUnderLimit() {
	limit, limited := d.container.Limits.Get(d.resource)
	if !limited || d.withLimit || limit.Cmp(live.Quantity(d.resource, d.to)) >= 0 {
		return
	}
	d.note = fmt.Sprintf("held by its limit; raise that to reach %s", live.Text(d.resource, d.to))
	if d.to = live.Units(d.resource, limit); limit.Cmp(live.Quantity(d.resource, d.to)) < 0 {
		d.to-- // rounding up went past the limit
	}
	if request, _ := d.container.Request(d.resource); request.Cmp(limit) == 0 {
		d.to = d.from
	}
}

// checkLiveLimit guards against sources that are only a part of what is deployed, such as a base or a patch.
func (d *decision) checkLiveLimit(deployed *live.Workload) (skipped string) {
	if deployed == nil || deployed.Template.Container(d.container.Name) == nil {
		return ""
	}
	limit, limited := deployed.Template.Container(d.container.Name).Limits.Get(d.resource)
	exceeded := limited && limit.Cmp(live.Quantity(d.resource, d.to)) < 0
	switch text := live.Text(d.resource, live.Units(d.resource, limit)); {
	case d.container.Limits.Text(d.resource) == "" && (exceeded || isGuaranteed(deployed.Template)):
		return fmt.Sprintf("the live workload has a limit of %s that these sources do not show; name the overlay that sets it, or deploy them first", text)
	case exceeded && !d.withLimit:
		d.passedLimit = text
	}
	return ""
}

// keepBurstable stops one unit short of making every request its limit. That would
// change the pod's QoS class, and the next run would then raise the limits too.
// It reports whether it had to.
func (o Options) keepBurstable(m *match) bool {
	if isGuaranteed(m.template) || !isGuaranteed(resized(m.template, m.decisions)) {
		return false
	}
	changes := m.changes()
	last := changes[len(changes)-1]
	last.to--
	last.note = "held just under its limit, so that the pod stays Burstable"
	last.skipped = o.tooSmall(last)
	return true
}

// isGuaranteed takes a placeholder, such as Flux's ${MEMORY}, to be equal to itself.
func isGuaranteed(template *kube.Template) bool {
	for _, c := range slices.Concat(template.Containers, template.InitContainers) {
		for _, name := range kube.Resources {
			if text := c.Limits.Text(name); c.Limits.IsPlaceholder(name) && cmp.Or(c.Requests.Text(name), text) == text {
				continue
			}
			request, _ := c.Request(name)
			if limit, _ := c.Limits.Get(name); limit.IsZero() || limit.Cmp(request) != 0 {
				return false
			}
		}
	}
	return len(template.Containers) > 0
}

// hidesGuaranteed reports whether placeholders keep a template from showing that its live pods are Guaranteed.
func hidesGuaranteed(template *kube.Template, deployed *live.Workload) bool {
	if deployed == nil || deployed.Template == nil || !isGuaranteed(deployed.Template) || isGuaranteed(template) {
		return false
	}
	return template.HasPlaceholder()
}

func exceedsLimit(c *kube.Container, name corev1.ResourceName) bool {
	request, _ := c.Request(name)
	limit, limited := c.Limits.Get(name)
	return limited && request.Cmp(limit) > 0
}

// harm says what an edit that was meant for another workload would break in a template, or returns "".
func harm(before, after *kube.Template) string {
	for _, c := range after.Containers {
		if slices.ContainsFunc(kube.Resources, func(name corev1.ResourceName) bool { return exceedsLimit(&c, name) }) {
			return "would have a request above its limit"
		}
	}
	if isGuaranteed(before) && !isGuaranteed(after) {
		return "would no longer be Guaranteed"
	}
	return ""
}
