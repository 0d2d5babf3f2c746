observe:
  description: Only recommends; changes no pod.
  updatePolicy:
    updateMode: "Off"
initial:
  description: Sizes the requests of pods when they are created; never restarts one.
  updatePolicy:
    updateMode: Initial
  resourcePolicy:
    containerPolicies:
    - containerName: "*"
      controlledValues: RequestsOnly
balanced:
  description: Resizes cpu and memory requests, in place where it can; leaves limits alone.
  updatePolicy:
    updateMode: InPlaceOrRecreate
  resourcePolicy:
    containerPolicies:
    - containerName: "*"
      controlledValues: RequestsOnly
memory:
  description: As balanced, for memory only.
  updatePolicy:
    updateMode: InPlaceOrRecreate
  resourcePolicy:
    containerPolicies:
    - containerName: "*"
      controlledResources: [memory]
      controlledValues: RequestsOnly
