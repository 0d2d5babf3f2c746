package flux

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source/fields"
)

// Fields accounts for those of Flux's deployers, and of their sources.
var Fields = fields.Ledger{
	kube.FluxKustomizationKind: kustomizationFields,
	kube.HelmReleaseKind:       releaseFields,
	kube.ResourceSetKind:       setFields,
	kube.FluxInstanceKind:      instanceFields,
	inputProvider:              providerFields,
	artifactGenerator:          generatorFields,

	sourceKind(gitRepository): {
		Followed: "url ignore recurseSubmodules sparseCheckout",
		Inert:    access + " serviceAccountName proxySecretRef verify accessFrom gitImplementation",
		Former:   "accessFrom gitImplementation",
		Parts: fields.Parts{
			"ref":     {Followed: "branch commit name semver tag"},
			"include": {Followed: "fromPath toPath", Parts: fields.Parts{"repository": {Followed: "name"}}},
		},
	},
	sourceKind(ociRepository): {Followed: ociFollowed, Inert: ociInert, Parts: fields.Parts{
		"ref": ociRefFields, "layerSelector": layerFields,
	}},
	sourceKind(helmRepository): {
		Followed: "url insecure",
		Inert:    access + " type accessFrom certSecretRef passCredentials",
	},
	sourceKind(helmChart): {
		Followed: chartFollowed + " valuesFile", Inert: "interval reconcileStrategy suspend verify accessFrom",
		Former: "valuesFile accessFrom",
		Parts:  fields.Parts{"sourceRef": {Followed: "kind name", Inert: "apiVersion"}},
	},
	// A Bucket's files come from a mirror, which has its whole artifact.
	sourceKind(bucket): {
		Followed: "ignore",
		Inert: access + " bucketName endpoint prefix region insecure certSecretRef proxySecretRef " +
			"serviceAccountName sts accessFrom",
		Former: "accessFrom",
	},
}

func sourceKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: sourceGroup, Kind: kind}
}

const (
	// access is how, and how often, a source is reached.
	access        = "interval timeout suspend provider secretRef"
	chartFollowed = "chart version valuesFiles ignoreMissingValuesFiles"
	ociFollowed   = "url insecure ignore"
	ociInert      = access + " serviceAccountName certSecretRef proxySecretRef verify"
	// waiting is how an action of Helm's is carried out.
	waiting = "timeout disableWait disableWaitForJobs disableHooks disableOpenAPIValidation disableTakeOwnership " +
		"serverSideApply remediation strategy"
)

var (
	ociRefFields     = fields.Of{Followed: "digest semver semverFilter tag"}
	layerFields      = fields.Of{Followed: "mediaType operation"}
	referenceFields  = fields.Of{Followed: "kind name namespace", Inert: "apiVersion"}
	metadataFields   = fields.Of{Followed: "annotations labels"}
	imageFields      = fields.Of{Followed: "name newName newTag digest"}
	kubeConfigFields = fields.Of{Parts: fields.Parts{
		"secretRef": {Followed: "name", Inert: "key"}, "configMapRef": {Followed: "name"},
	}}
	patchFields = fields.Of{Followed: "patch", Parts: fields.Parts{
		"target": {Followed: "group version kind name namespace labelSelector annotationSelector"},
	}}
)

const formerPatches = "patchesStrategicMerge patchesJson6902"

var kustomizationFields = fields.Of{
	Followed: "path targetNamespace namePrefix nameSuffix components ignoreMissingComponents suspend " + formerPatches,
	Inert: "interval retryInterval timeout prune force wait deletionPolicy healthChecks healthCheckExprs dependsOn " +
		"serviceAccountName decryption ignore buildMetadata validation",
	Former: formerPatches + " validation",
	Parts: fields.Parts{
		"sourceRef": referenceFields, "commonMetadata": metadataFields, "kubeConfig": kubeConfigFields,
		"patches": patchFields, "images": imageFields,
		"postBuild": {Followed: "substitute substituteStrategy", Parts: fields.Parts{
			"substituteFrom": {Followed: "kind name optional"},
		}},
	},
}

var releaseFields = fields.Of{
	Followed: "releaseName targetNamespace values postRenderStrategy suspend",
	Inert: "interval timeout dependsOn driftDetection healthCheckExprs maxHistory persistentClient rollback " +
		"serviceAccountName storageNamespace test uninstall waitStrategy",
	Parts: fields.Parts{
		"chartRef": referenceFields, "commonMetadata": metadataFields, "kubeConfig": kubeConfigFields,
		"chart": {Followed: "kind", Inert: "metadata", Parts: fields.Parts{"spec": {
			Followed: chartFollowed + " valuesFile " + ociFollowed, Inert: "reconcileStrategy " + ociInert,
			Former: "valuesFile",
			Parts:  fields.Parts{"sourceRef": referenceFields, "ref": ociRefFields, "layerSelector": layerFields},
		}}},
		"valuesFrom": {Followed: "kind name optional valuesKey targetPath literal"},
		"install":    {Followed: "crds skipCRDs disableSchemaValidation", Inert: waiting + " createNamespace replace"},
		"upgrade": {
			Followed: "disableSchemaValidation", Inert: waiting + " crds force cleanupOnFail chartNameChangeStrategy",
			Unsupported: "preserveValues",
		},
		"postRenderers": {Parts: fields.Parts{"kustomize": {
			Followed: formerPatches, Former: formerPatches,
			Parts: fields.Parts{"patches": patchFields, "images": imageFields},
		}}},
	},
}

var setFields = fields.Of{
	Followed: "inputs resources resourcesTemplate",
	Inert:    "dependsOn serviceAccountName wait",
	Parts: fields.Parts{
		"commonMetadata": metadataFields,
		"inputStrategy":  {Followed: "name includeEmptyProviders"},
		"steps":          {Followed: "resources resourcesTemplate", Inert: "name timeout"},
		"inputsFrom": {Followed: "name", Inert: "apiVersion kind", Parts: fields.Parts{"selector": {
			Followed: "matchLabels", Parts: fields.Parts{"matchExpressions": {Followed: "key operator values"}},
		}}},
	},
}

// providerFields refuses what only the types other than Static use.
var providerFields = fields.Of{
	Followed: "type defaultValues",
	Inert:    "schedule",
	Refused:  "url filter skip selectors insecure secretRef certSecretRef serviceAccountName",
}

// instanceFields takes for inert what only shapes Flux's own controllers, which are in no manifest.
var instanceFields = fields.Of{
	Inert: "cluster components distribution migrateResources sharding storage wait",
	Parts: fields.Parts{
		"commonMetadata": metadataFields,
		"kustomize":      {Parts: fields.Parts{"patches": patchFields}},
		"sync":           {Followed: "kind name path ref url", Inert: "interval provider pullSecret"},
	},
}

var generatorFields = fields.Of{
	Inert:       "commonMetadata serviceAccountName managedNamespaces",
	Unsupported: "pathPattern",
	Parts: fields.Parts{
		"sources": {Followed: "alias kind name namespace"},
		"artifacts": {
			Followed: "name namespace", Inert: "revision originRevision inputsFrom",
			Parts: fields.Parts{"copy": {Followed: "from to exclude strategy optional"}},
		},
	},
}
