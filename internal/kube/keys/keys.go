// Package keys names the labels and annotations of the public contract.
package keys

// Prefix starts every label and annotation of ours.
const Prefix = "vpagen.dev/"

// Annotations that users put on a workload.
const (
	Profile           = Prefix + "profile" // also a label on the VPA
	UpdateMode        = Prefix + "update-mode"
	MinAllowed        = Prefix + "min-allowed"
	MaxAllowed        = Prefix + "max-allowed"
	ExcludeContainers = Prefix + "exclude-containers"
	Name              = Prefix + "name"
	Prune             = Prefix + "prune"
	Recreate          = Prefix + "recreate"
	Ignore            = Prefix + "ignore"
	Rightsize         = Prefix + "rightsize"
)

// Marks on a VPA.
const (
	Managed = Prefix + "managed"
	Config  = Prefix + "config"
	OptIn   = Prefix + "opt-in"
	// ProfileAnnotation names a config's own opt-in key. Without it the
	// applier would take an unrendered workload for one that opted out.
	ProfileAnnotation = Prefix + "profile-annotation"
	Paused            = Prefix + "paused"
	// ResumeMode holds the mode that a paused VPA returns to.
	ResumeMode = Prefix + "resume-mode"
	// ResumeSpec holds the whole spec, if the pause took a startupBoost out of it.
	ResumeSpec = Prefix + "resume-spec"
	// PausedFlux says that the pause set FluxReconcile, and so may remove it.
	PausedFlux = Prefix + "paused-flux"
)

// Annotations on a live inventory.
const (
	// PrunesHeld counts the VPAs that the watcher keeps from a mass prune.
	PrunesHeld = Prefix + "prunes-held"
	// AllowMassPrune approves that prune, if it holds the same count.
	AllowMassPrune = Prefix + "allow-mass-prune"
)

// Values with a fixed meaning.
const (
	ProfileNone       = "none"
	ProfileDefault    = "default"
	PruneDisabled     = "disabled"
	RecreateEnabled   = "enabled"
	RightsizeDisabled = "disabled"
)

// The values of the OptIn annotation.
const (
	OptInAnnotation = "annotation"
	OptInNamespace  = "namespace"
	OptInParent     = "parent"
	OptInRule       = "rule"
	OptInTarget     = "target"
)

// Keys of other projects.
const (
	AutovpaPrefix     = "autovpa.containeroo.ch/"
	AutovpaProfile    = AutovpaPrefix + "profile"
	ApplySetPrefix    = "applyset.kubernetes.io/"
	PartOf            = ApplySetPrefix + "part-of"
	Path              = "internal.config.kubernetes.io/path"
	LegacyPath        = "config.kubernetes.io/path"
	FluxKustomization = "kustomize.toolkit.fluxcd.io/name"
	FluxReconcile     = "kustomize.toolkit.fluxcd.io/reconcile"
	ArgoInstance      = "argocd.argoproj.io/instance"
	ArgoTrackingID    = "argocd.argoproj.io/tracking-id"
	HelmRelease       = "meta.helm.sh/release-name"
	LocalConfig       = "config.kubernetes.io/local-config"
)

// FieldManager is the name under which the API server records our writes.
const FieldManager = "vpagen"

// KeepAnnotations are the annotations by which Argo CD, Flux and Helm leave an object alone that they would delete.
var KeepAnnotations = map[string]string{
	"argocd.argoproj.io/sync-options":   "Prune=false,Delete=false",
	"kustomize.toolkit.fluxcd.io/prune": "disabled",
	"helm.sh/resource-policy":           "keep",
}

// WantsPause reports whether a VPA's annotations ask to hold it at Off.
func WantsPause(annotations map[string]string) bool {
	value, marked := annotations[Paused]
	return marked && value != "false"
}
