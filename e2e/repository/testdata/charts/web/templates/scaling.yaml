{{- if and .Values.hpa (or (eq (toString .Values.hpa) "true") (.Capabilities.APIVersions.Has "autoscaling/v2/HorizontalPodAutoscaler")) }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: {{ include "web.name" . }}, namespace: {{ .Release.Namespace }}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "web.name" . }}}
  minReplicas: 2
  maxReplicas: 4
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
{{- end }}
{{- if .Values.budget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ include "web.name" . }}}
spec:
  maxUnavailable: 0
  selector:
    matchLabels: {app: {{ include "web.name" . }}}
{{- end }}
{{- if and .Values.vpa (.Capabilities.APIVersions.Has "autoscaling.k8s.io/v1") }}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: {{ include "web.name" . }}-own}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "web.name" . }}}
  updatePolicy: {updateMode: Initial}
{{- end }}
