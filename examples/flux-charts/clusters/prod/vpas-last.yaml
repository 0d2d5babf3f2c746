# The VPAs come last, since their namespaces are made by apps.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: vpas
  namespace: flux-system
spec:
  dependsOn: [{name: apps}]
  interval: 10m
  retryInterval: 1m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./vpas/prod
  prune: true
