apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "web.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {team: {{ .Values.team | default (printf "v%s" .Chart.Version) | quote }}}
  annotations: {{ toJson .Values.annotations }}
spec:
  replicas: 2
  selector:
    matchLabels: {app: {{ include "web.name" . }}}
  template:
    metadata:
      labels: {app: {{ include "web.name" . }}}
    spec:
      containers:
      - name: app
        image: web
        env: [{name: PASSWORD, value: {{ .Values.password | quote }}}]
        resources:
          requests: {cpu: 100m, memory: {{ .Values.memory }}}
