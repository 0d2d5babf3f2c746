package argocd

import (
	"maps"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source/fields"
)

// Fields accounts for those of Argo CD's deployers.
var Fields = fields.Ledger{kube.ApplicationKind: applicationFields, kube.ApplicationSetKind: setFields}

var applicationFields = fields.Of{
	Followed: "project",
	Inert:    "ignoreDifferences info revisionHistoryLimit",
	Parts: fields.Parts{
		"destination": {Followed: "name namespace server"},
		"source":      sourceFields,
		"sources":     sourceFields,
		"sourceHydrator": {Inert: "hydrateTo syncSource", Parts: fields.Parts{
			"drySource": {Followed: "repoURL path targetRevision", Refused: "plugin", Parts: toolFields},
		}},
		"syncPolicy": {Inert: "automated retry syncOptions", Parts: fields.Parts{
			"managedNamespaceMetadata": {Followed: "annotations labels"},
		}},
	},
}

var sourceFields = fields.Of{
	Followed: "repoURL path chart targetRevision tagPrefix ref", Inert: "name", Refused: "plugin", Parts: toolFields,
}

// Each option also selects its tool, even one that is otherwise inert.
var toolFields = fields.Parts{
	"directory": {Followed: "recurse include exclude disableExtensionFilter", Refused: "jsonnet"},
	"helm": {
		Followed: "releaseName namespace valueFiles ignoreMissingValueFiles values valuesObject kubeVersion " +
			"apiVersions skipCrds skipSchemaValidation",
		Inert: "passCredentials skipTests version",
		Parts: fields.Parts{
			"parameters":     {Followed: "name value forceString"},
			"fileParameters": {Followed: "name path"},
		},
	},
	"kustomize": {
		Followed: "namePrefix nameSuffix namespace commonLabels labelWithoutSelector labelIncludeTemplates " +
			"commonAnnotations commonAnnotationsEnvsubst components ignoreMissingComponents kubeVersion apiVersions",
		Inert: "images forceCommonLabels forceCommonAnnotations version",
		Parts: fields.Parts{
			"replicas": {Followed: "name count"},
			"patches": {Followed: "patch path options", Parts: fields.Parts{
				"target": {Followed: "group version kind name namespace labelSelector annotationSelector"},
			}},
		},
	},
}

// A template's spec is accounted for in each Application that it makes.
var (
	templateFields = fields.Of{Followed: "spec", Parts: fields.Parts{
		"metadata": {Followed: "name labels annotations", Inert: "namespace finalizers"},
	}}
	selectorFields = fields.Of{Followed: "matchLabels", Parts: fields.Parts{
		"matchExpressions": {Followed: "key operator values"},
	}}
	patternFields = fields.Of{Followed: "path exclude"}
)

var setFields = fields.Of{
	Followed: "goTemplate goTemplateOptions templatePatch",
	Inert:    "applyNestedSelectors ignoreApplicationDifferences preservedFields strategy syncPolicy",
	Parts:    fields.Parts{"template": templateFields, "generators": generatorFields(2)},
}

// generatorFields has those of a generator in which others may nest so deep.
func generatorFields(depth int) fields.Of {
	of := fields.Of{Refused: "clusterDecisionResource oci plugin pullRequest scmProvider", Parts: fields.Parts{
		"selector": selectorFields,
		"list":     {Followed: "elements elementsYaml", Parts: fields.Parts{"template": templateFields}},
		"clusters": {Followed: "values flatList", Parts: fields.Parts{
			"selector": selectorFields, "template": templateFields,
		}},
		"git": {Followed: "repoURL revision pathParamPrefix values", Inert: "requeueAfterSeconds", Parts: fields.Parts{
			"directories": patternFields, "files": patternFields, "template": templateFields,
		}},
	}}
	if depth > 0 {
		nested := fields.Parts{"generators": generatorFields(depth - 1), "template": templateFields}
		maps.Copy(of.Parts, fields.Parts{"matrix": {Parts: nested}, "merge": {Followed: "mergeKeys", Parts: nested}})
	}
	return of
}
