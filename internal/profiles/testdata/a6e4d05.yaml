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
- {apiVersion: apps/v1, kind: StatefulSet, name: redis, namespace: shop, profile: observe, vpaName: cache}
kinds:
- {group: apps.kruise.io, kind: CloneSet, podTemplate: spec.pods}
checks: {single-replica: error, dangling-target: "off", several-clusters: error}
expand: true
rightsize:
  minHistory: 7d
  cpu: {headroom: 10%, round: 10m, min: 10m, maxCut: 50%, limit: keep}
  memory: {headroom: 15%, round: 16Mi, min: 32Mi, maxCut: 30%, limit: raise}
prices: {cpu: 0.03, memory: 0.004, currency: EUR}
