apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: blog
  namespace: argocd
spec:
  goTemplate: true
  generators:
  - git:
      repoURL: https://git.example.com/fleet
      revision: main
      directories: [{path: environments/*}]
  template:
    metadata:
      name: blog-{{ .path.basename }}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet
        path: charts/blog
        helm:
          releaseName: blog
          valueFiles: ["/{{ .path.path }}/values.yaml"]
      destination:
        name: in-cluster
        namespace: blog-{{ .path.basename }}
      syncPolicy:
        automated: {prune: true}
        syncOptions: [CreateNamespace=true]
