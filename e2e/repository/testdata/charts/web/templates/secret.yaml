{{- if .Values.needsPassword }}
{{- if ne (len (required "a password is needed" .Values.password)) 16 }}{{ fail (printf "%s is too weak" .Values.password) }}{{ end }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "web.name" . }}
stringData:
  password: {{ .Values.password | default (printf "random-%s" (randAlphaNum 16)) | quote }}
