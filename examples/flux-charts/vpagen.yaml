# +argocd:skip-file-rendering
# That line keeps Argo CD from deploying this file, and the annotation keeps Flux and kustomize from it.
apiVersion: vpagen.dev/v1
kind: VPAProfiles
metadata:
  name: "prod"
  annotations:
    config.kubernetes.io/local-config: "true"
rules:
# Every workload gets a VPA that only recommends, and changes no pod.
- profile: observe
clusters:
- name: prod
  paths: [clusters/prod]
  output: vpas/prod/vpas.yaml
# In a checkout of your own, the repository is found by itself, and needs no mirror.
mirrors: {"https://git.example.com/fleet": .}
