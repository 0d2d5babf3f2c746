# +argocd:skip-file-rendering
# That line keeps Argo CD from deploying this file, and the annotation keeps Flux and kustomize from it.
apiVersion: vpagen.dev/v1
kind: VPAProfiles
metadata:
  name: "prod"
  annotations:
    config.kubernetes.io/local-config: "true"
# Follow Flux and Argo CD to the workloads that they deploy.
expand: true
rules:
# Every workload gets a VPA that only recommends, and changes no pod.
- profile: observe
