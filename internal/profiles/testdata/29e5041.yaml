apiVersion: vpagen.dev/v1
kind: VPAProfiles
metadata: {name: shop}
defaultProfile: web
nameTemplate: "{{ .WorkloadName }}-vpa"
profileAnnotation: example.com/profile
vpaVersion: "1.7"
featureGates: [CPUStartupBoost]
onHPAConflict: error
copyLabels: [team]
profiles:
  web:
    description: For the shop
    extends: balanced
    nameTemplate: "{{ .WorkloadName }}-{{ .Profile }}"
    startupBoost: {cpu: {type: Factor, factor: 2}}
    resourcePolicy:
      containerPolicies:
      - {containerName: "*", minAllowed: {cpu: 50%}, maxAllowed: {memory: 2Gi}}
rules:
- match: {namespaces: ["shop-*"], kinds: [Deployment], names: ["*-api"], labels: "tier in (web)"}
  profile: web
targets:
- {apiVersion: apps/v1, kind: StatefulSet, name: redis, namespace: shop, profile: observe}
kinds:
- {group: apps.kruise.io, kind: CloneSet, podTemplate: spec.pods}
checks: {single-replica: error, dangling-target: "off"}
