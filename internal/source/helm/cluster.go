package helm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/cache"
	"github.com/vpagen/vpagen/internal/source"
)

// DefaultKubeVersion is what a chart sees if nothing names a version. Helm's own differs with each release of it.
const DefaultKubeVersion = "1.34"

// seeCluster gives a chart the capabilities that it would have in the cluster.
func (c *call) seeCluster() {
	cluster := c.run.Cluster
	c.KubeVersion = cmp.Or(c.KubeVersion, cluster.KubeVersion, DefaultKubeVersion)
	if strings.Count(c.KubeVersion, ".") == 1 {
		c.KubeVersion += ".0"
	}
	if c.OnlyAPIs {
		return
	}
	// Only the groups that the chart may ask about are passed, so that clusters with other CRDs share the render.
	run := c.run
	chart := c.chart
	given := append(slices.Clone(c.values), []byte(strings.Join(c.flags, " ")))
	named, _ := source.Once(run, "groups "+chart.digest, func() (map[string]bool, error) {
		var groups map[string]bool
		key := cache.Key(cacheFormat, "groups", chart.digest)
		if text, cached := cache.Charts.Get(key); !cached || json.Unmarshal(text, &groups) != nil {
			groups = groupsIn(chart.files)
			text, _ = json.Marshal(groups) // it has only text
			run.Store(cache.Charts, key, text)
		}
		return groups, nil
	})
	custom := run.Served(func(group string) bool {
		isGiven := func(values []byte) bool { return bytes.Contains(values, []byte(group+"/v")) }
		return named[group] || named != nil && slices.ContainsFunc(given, isGiven)
	})
	c.APIVersions = slices.Concat(c.APIVersions, cluster.APIVersions, custom, BuiltinAPIs(c.KubeVersion))
}

var (
	quotedGroup = regexp.MustCompile("[\"`]([a-z0-9-]+(?:\\.[a-z0-9-]+)+)[/\"`]")
	plainGroup  = regexp.MustCompile(`([a-z0-9-]+(?:\.[a-z0-9-]+)+)/v\d`)
)

// groupsIn returns the API groups that a chart's templates have as strings, or that its values name.
// It is nil for a chart that never asks what the cluster serves.
func groupsIn(chart source.Files) map[string]bool {
	asks, groups := false, map[string]bool{}
	for _, part := range Parts(chart) {
		for name, data := range part.Files {
			pattern := quotedGroup
			if name == "values.yaml" {
				pattern = plainGroup
			} else if !strings.HasPrefix(name, "templates/") {
				continue
			}
			asks = asks || bytes.Contains(data, []byte("APIVersions"))
			for _, match := range pattern.FindAllSubmatch(data, -1) {
				groups[string(match[1])] = true
			}
		}
	}
	if !asks {
		return nil
	}
	return groups
}

// builtinKinds has the stable kinds of Kubernetes, with the minor version from which each is served, if that is
// after 1.20. Helm knows their groups, but not the kinds. Every cluster that gets these VPAs serves VPA's too.
var builtinKinds = []struct {
	version, kinds string
	since          int
}{
	{"v1", "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume " +
		"PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount", 0},
	{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", 0},
	{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", 30},
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition", 0},
	{"apiregistration.k8s.io/v1", "APIService", 0},
	{"apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", 0},
	{"authentication.k8s.io/v1", "TokenReview", 0},
	{"authentication.k8s.io/v1", "SelfSubjectReview", 28},
	{"authorization.k8s.io/v1",
		"LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview", 0},
	{"autoscaling/v1", "HorizontalPodAutoscaler", 0},
	{"autoscaling/v2", "HorizontalPodAutoscaler", 23},
	{"autoscaling.k8s.io/v1", "VerticalPodAutoscaler VerticalPodAutoscalerCheckpoint", 0},
	{"batch/v1", "Job", 0},
	{"batch/v1", "CronJob", 21},
	{"certificates.k8s.io/v1", "CertificateSigningRequest", 0},
	{"coordination.k8s.io/v1", "Lease", 0},
	{"discovery.k8s.io/v1", "EndpointSlice", 21},
	{"events.k8s.io/v1", "Event", 0},
	{"flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration", 29},
	{"networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy", 0},
	{"networking.k8s.io/v1", "IPAddress ServiceCIDR", 33},
	{"node.k8s.io/v1", "RuntimeClass", 0},
	{"policy/v1", "PodDisruptionBudget", 21},
	{"rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding", 0},
	{"resource.k8s.io/v1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", 34},
	{"scheduling.k8s.io/v1", "PriorityClass", 0},
	{"storage.k8s.io/v1", "CSIDriver CSINode StorageClass VolumeAttachment", 0},
	{"storage.k8s.io/v1", "CSIStorageCapacity", 24},
	{"storage.k8s.io/v1", "VolumeAttributesClass", 34},
}

var minorVersion = regexp.MustCompile(`^v?1\.(\d+)|`)

// BuiltinAPIs lists what a version of Kubernetes serves, as Helm names it.
func BuiltinAPIs(kubeVersion string) (apis []string) {
	minor, _ := strconv.Atoi(minorVersion.FindStringSubmatch(kubeVersion)[1]) // helm refuses what is no version
	for _, group := range builtinKinds {
		if group.since <= minor {
			apis = append(apis, group.version)
			for kind := range strings.FieldsSeq(group.kinds) {
				apis = append(apis, group.version+"/"+kind)
			}
		}
	}
	return apis
}

var apiVersionCheck = regexp.MustCompile(`APIVersions\.Has "([\w-]+(?:\.[\w-]+)+/[\w/]+)"`)

// checkedAPIVersions lists the APIs that the templates check for. It omits those of Kubernetes and OpenShift, since
// claiming those would change what a chart renders.
func checkedAPIVersions(files source.Files) string {
	var checked []string
	for _, data := range files {
		for _, match := range apiVersionCheck.FindAllSubmatch(data, -1) {
			version := string(match[1])
			isBuiltin := strings.Contains(version, ".k8s.io/") && !strings.HasPrefix(version, "gateway.")
			if !isBuiltin && !strings.Contains(version, "openshift") {
				checked = append(checked, version)
			}
		}
	}
	slices.Sort(checked)
	return strings.Join(slices.Compact(checked), ",")
}
