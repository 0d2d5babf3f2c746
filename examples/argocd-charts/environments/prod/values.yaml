replicas: 3
resources:
  requests: {cpu: 200m, memory: 256Mi}
