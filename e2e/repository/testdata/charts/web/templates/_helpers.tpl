{{- define "web.name" }}{{ .Values.name | default .Release.Name }}{{ end }}
