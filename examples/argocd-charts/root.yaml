# The app of apps, which is applied by hand.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet
    path: apps
  destination: {name: in-cluster, namespace: argocd}
  syncPolicy:
    automated: {prune: true}
