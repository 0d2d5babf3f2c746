# The watcher, for the whole cluster, without --live. docs/guides/watching.md describes the other folders.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- watch
