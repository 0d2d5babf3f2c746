# The VPAs' namespaces are made by the other apps, so this one tries until they are there.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: vpas
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet
    path: vpas
  destination: {name: in-cluster}
  syncPolicy:
    automated: {prune: true}
    retry:
      limit: -1
      backoff: {duration: 10s, maxDuration: 5m}
