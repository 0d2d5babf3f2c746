# Each VPA's upper bound on memory is its workload's request.
apiVersion: vpagen.dev/v1
kind: VPAProfiles
copyLabels: [team]
profiles:
  sized:
    extends: initial
    resourcePolicy:
      containerPolicies:
      - {containerName: "*", maxAllowed: {memory: 100%}}
rules:
- profile: sized
