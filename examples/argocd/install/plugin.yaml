apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: vpagen
spec:
  # No discover: while the sidecar is down, Argo CD would build a discovered app itself, and prune its VPAs.
  generate:
    command: [vpagen, argocd]
  parameters:
    static:
    - name: config
      title: Config file
      tooltip: A file in the repository, relative to the app's folder, to use instead of vpagen.yaml.
    - name: values
      title: Values files
      tooltip: For a chart. Files in the repository, relative to the app's folder; the last one wins.
      collectionType: array
    - name: release
      title: Release name
      tooltip: For a chart. By default it is the Application's name.
    - name: strict
      title: Fail on warnings
      tooltip: Argo CD shows findings only when the build fails.
      itemType: boolean
      string: "false"
    - name: allow-empty
      title: Allow an empty app
      tooltip: Without this, a folder with no objects is an error.
      itemType: boolean
      string: "false"
