apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}-db, namespace: {{ .Release.Namespace }}}
spec:
  template:
    spec:
      containers:
      - {name: db, image: db, resources: {requests: {cpu: 1, memory: 1Gi}}}
