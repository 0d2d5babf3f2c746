apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
      - name: vpagen
        image: registry.example.com/vpagen-argocd:v1.0.0 # the target argocd of the Dockerfile, built and pushed
        command: [/var/run/argocd/argocd-cmp-server]
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: vpagen-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml}
        # Not the repo server's own /tmp, which holds every repository.
        - {name: vpagen-tmp, mountPath: /tmp}
      volumes:
      - name: vpagen-plugin
        configMap: {name: vpagen-plugin}
      - name: vpagen-tmp
        emptyDir: {sizeLimit: 2Gi}
