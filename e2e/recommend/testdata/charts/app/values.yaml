replicas: 1
resources:
  requests: {cpu: 500m, memory: 512Mi}
  limits: {memory: 1Gi}
