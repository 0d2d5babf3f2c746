package properties

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/internal/testing/seeded"
)

type spec = vpav1.VerticalPodAutoscalerSpec

// A specDrawer draws specs that are mostly valid, with now and then a fault.
type specDrawer struct {
	*rapid.T
	// crdFaults adds the faults that the CRD refuses and the webhook does not.
	crdFaults bool
}

// mostly draws one of the valid values, or rarely the faulty one.
func mostly[T any](d specDrawer, faulty T, valid ...T) T {
	if seeded.OneIn(d.T, 25) {
		return faulty
	}
	return seeded.OneOf(d.T, valid...)
}

func mostlyForCRD[T any](d specDrawer, faulty T, valid ...T) T {
	if d.crdFaults && seeded.OneIn(d.T, 6) {
		return faulty
	}
	return seeded.OneOf(d.T, valid...)
}

func sometimes[T any](d specDrawer, value T) *T {
	if seeded.OneIn(d.T, 4) {
		return &value
	}
	return nil
}

func (d specDrawer) mode() vpav1.UpdateMode {
	return mostly[vpav1.UpdateMode](d, "Sometimes", "Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace")
}

// amount draws minimums and maximums that meet or cross at times.
func (d specDrawer) amount(name corev1.ResourceName, isMax bool) string {
	switch {
	case name == corev1.ResourceCPU && isMax:
		return mostly(d, "1.0005", "500m", "2", "1.5", "1e2", "499m")
	case name == corev1.ResourceCPU:
		return mostly(d, "100u", "0", "1m", "0.25", ".5", "2000u")
	case isMax:
		return mostly(d, "1.1Gi", "1Gi", "1.5Gi", "2e9", "1G", "4Ti")
	}
	return mostly(d, "128m", "0", "64Mi", "100M", "0.5Gi", "1073741824")
}

func (d specDrawer) bounds(isMax bool) corev1.ResourceList {
	bounds := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{"cpu", "memory"} {
		if seeded.OneIn(d.T, 2) {
			bounds[name] = resource.MustParse(d.amount(name, isMax))
		}
	}
	return bounds
}

func (d specDrawer) boost() *vpav1.StartupBoost {
	factor := new(mostly[int32](d, 0, 1, 3))
	amount := new(resource.MustParse(d.amount("cpu", false)))
	anyType := seeded.OneOf[vpav1.StartupBoostType](d.T, "", "Factor", "Quantity", "Turbo")
	cpu := mostly(d, vpav1.GenericStartupBoost{Type: anyType},
		vpav1.GenericStartupBoost{Type: "Factor", Factor: factor, Quantity: mostlyForCRD(d, amount, nil)},
		vpav1.GenericStartupBoost{Type: "Quantity", Quantity: amount, Factor: mostlyForCRD(d, factor, nil)})
	cpu.DurationSeconds = sometimes(d, int32(30))
	return sometimes(d, vpav1.StartupBoost{CPU: seeded.OneOf(d.T, &cpu, &cpu, nil)})
}

func (d specDrawer) policy(container string) vpav1.ContainerResourcePolicy {
	type names = []corev1.ResourceName
	type values = vpav1.ContainerControlledValues
	p := vpav1.ContainerResourcePolicy{
		ContainerName:       mostly(d, "", container),
		MinAllowed:          d.bounds(false),
		MaxAllowed:          d.bounds(true),
		Mode:                sometimes(d, mostly[vpav1.ContainerScalingMode](d, "Manual", "Auto", "Off")),
		ControlledResources: sometimes(d, mostly(d, names{"storage"}, names{"cpu"}, names{"memory", "cpu"}, names{})),
		ControlledValues:    sometimes(d, mostlyForCRD[values](d, "LimitsOnly", "RequestsOnly", "RequestsAndLimits")),
		StartupBoost:        d.boost(),
	}
	if seeded.OneIn(d.T, 2) {
		p.OOMBumpUpRatio = sometimes(d, resource.MustParse(seeded.OneOf(d.T, "1", "1.5", "2", "0.999")))
		p.OOMMinBumpUp = sometimes(d, resource.MustParse(seeded.OneOf(d.T, "0", "100Mi", "1G", "-1")))
		p.MemoryAggregationIntervalSeconds = sometimes(d, seeded.OneOf[int32](d.T, 1, 3600, 60, 0))
		p.MemoryAggregationIntervalCount = sometimes(d, seeded.OneOf[int64](d.T, 1, 8, 1<<40, 0))
	}
	return p
}

func (d specDrawer) spec() spec {
	s := spec{
		UpdatePolicy: &vpav1.PodUpdatePolicy{
			UpdateMode:           new(d.mode()),
			MinReplicas:          sometimes(d, seeded.OneOf[int32](d.T, 1, 2, 5, 0)),
			EvictAfterOOMSeconds: sometimes(d, seeded.OneOf[int32](d.T, 1, 60, 600, 0)),
		},
		ResourcePolicy: &vpav1.PodResourcePolicy{},
		StartupBoost:   d.boost(),
	}
	if seeded.OneIn(d.T, 4) {
		resources := mostlyForCRD(d, nil, []corev1.ResourceName{"cpu"}, []corev1.ResourceName{"cpu", "memory"})
		change := mostlyForCRD[vpav1.EvictionChangeRequirement](d,
			"Always", "TargetHigherThanRequests", "TargetLowerThanRequests")
		s.UpdatePolicy.EvictionRequirements = []*vpav1.EvictionRequirement{
			{Resources: resources, ChangeRequirement: change},
		}
	}
	for range mostly(d, 2, 0, 0, 1) {
		s.Recommenders = append(s.Recommenders, &vpav1.VerticalPodAutoscalerRecommenderSelector{Name: "frugal"})
	}
	for _, container := range []string{"*", "app"} {
		if seeded.OneIn(d.T, 2) {
			s.ResourcePolicy.ContainerPolicies = append(s.ResourcePolicy.ContainerPolicies, d.policy(container))
		}
	}
	return s
}

// A request is a profile and a workload's annotations, and the same written by hand.
type request struct {
	profile     spec
	annotations map[string]string
	// parts has the profile and each annotation's value as a spec of its own.
	parts []spec
	whole spec
}

func (d specDrawer) request() request {
	r := request{profile: d.spec(), annotations: map[string]string{"vpagen.dev/profile": "drawn"}}
	r.parts = []spec{r.profile}
	r.whole = *r.profile.DeepCopy()
	if mode := sometimes(d, d.mode()); mode != nil {
		r.annotations["vpagen.dev/update-mode"] = string(*mode)
		r.whole.UpdatePolicy.UpdateMode = mode
	}
	for _, key := range []string{"vpagen.dev/min-allowed", "vpagen.dev/max-allowed"} {
		if seeded.OneIn(d.T, 3) {
			isMax := strings.Contains(key, "max")
			name := seeded.OneOf[corev1.ResourceName](d.T, "cpu", "memory")
			container := seeded.OneOf(d.T, "", "app", "log")
			amount := d.amount(name, isMax)
			r.annotations[key] = strings.TrimPrefix(fmt.Sprintf("%s/%s=%s", container, name, amount), "/")
			alone := spec{ResourcePolicy: &vpav1.PodResourcePolicy{}}
			setBound(&alone, container, isMax, name, amount)
			setBound(&r.whole, container, isMax, name, amount)
			r.parts = append(r.parts, alone)
		}
	}
	if container := sometimes(d, seeded.OneOf(d.T, "app", "istio-proxy")); container != nil {
		r.annotations["vpagen.dev/exclude-containers"] = *container
		*ownPolicy(&r.whole, *container) = vpav1.ContainerResourcePolicy{
			ContainerName: *container,
			Mode:          new(vpav1.ContainerScalingModeOff),
		}
	}
	return r
}

// ownPolicy returns the policy that names a container. If there is none, it adds a copy of the one in effect.
func ownPolicy(s *spec, container string) *vpav1.ContainerResourcePolicy {
	policies := &s.ResourcePolicy.ContainerPolicies
	isOwn := func(p vpav1.ContainerResourcePolicy) bool { return p.ContainerName == container }
	if i := slices.IndexFunc(*policies, isOwn); i >= 0 {
		return &(*policies)[i]
	}
	*policies = append(*policies, policyFor(s, container))
	return &(*policies)[len(*policies)-1]
}

// setBound sets a bound for one container, or, with no name, for each that is not off.
func setBound(s *spec, container string, isMax bool, name corev1.ResourceName, amount string) {
	ownPolicy(s, cmp.Or(container, "*"))
	for i := range s.ResourcePolicy.ContainerPolicies {
		p := &s.ResourcePolicy.ContainerPolicies[i]
		isOff := p.Mode != nil && *p.Mode == "Off"
		applies := p.ContainerName == container || container == "" && !isOff
		if !applies {
			continue
		}
		bounds := &p.MinAllowed
		if isMax {
			bounds = &p.MaxAllowed
		}
		if *bounds == nil {
			*bounds = corev1.ResourceList{}
		}
		(*bounds)[name] = resource.MustParse(amount)
	}
}

// stream returns the request as a config and a workload.
func (r request) stream(gates []string) []byte {
	profile := strings.Replace(toJSON(r.profile), `"targetRef":null,`, "", 1)
	const config = `{"apiVersion": "vpagen.dev/v1", "kind": "VPAProfiles", ` +
		`"featureGates": %s, "profiles": {"drawn": %s}}`
	const workload = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "annotations": %s},
 "spec": {"template": {"spec": {"containers": [{"name": "app"}, {"name": "log"}]}}}}`
	return fmt.Appendf(nil, config+"\n"+workload, toJSON(gates), profile, toJSON(r.annotations))
}

func toJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
