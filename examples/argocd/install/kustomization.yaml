# Add this folder to the components of the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: vpagen-plugin
  files: [plugin.yaml]
patches:
- path: repo-server.yaml
  target: {kind: Deployment, name: argocd-repo-server} # in whichever namespace
