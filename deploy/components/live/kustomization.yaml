# Adds --live, with the rights that it needs. The config comes from the ConfigMap vpactl-watch-config.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ClusterRole, name: vpactl-watch}
  patch: |
    - op: add
      path: /rules/-
      value: {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
    - op: add
      path: /rules/-
      value: {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
    - op: add
      path: /rules/-
      value: {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [list, watch]}
    # For the checks alone.
    - op: add
      path: /rules/-
      value: {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
    - op: add
      path: /rules/-
      value: {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list, watch]}
- target: {kind: Role, name: vpactl-watch-home}
  patch: |
    - op: add
      path: /rules/-
      value: {apiGroups: [""], resources: [configmaps], verbs: [create, patch, delete]}
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --live}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --config=/etc/vpagen/vpagen.yaml}
    - op: add
      path: /spec/template/spec/containers/0/volumeMounts
      value: [{name: config, mountPath: /etc/vpagen, readOnly: true}]
    - op: add
      path: /spec/template/spec/volumes
      value: [{name: config, configMap: {name: vpactl-watch-config}}]
