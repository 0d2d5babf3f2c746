components:
  storefront:
    replicas: 2
    resources:
      requests: {cpu: 200m, memory: 256Mi}
  checkout:
    replicas: 2
    resources:
      requests: {cpu: 100m, memory: 128Mi}
