replicas: 1
resources:
  requests: {cpu: 50m, memory: 64Mi}
