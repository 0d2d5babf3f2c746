name: "" # by default, the release's
memory: 100Mi
team: ""
annotations: {}
password: "" # by default, a random one
needsPassword: false
hpa: false
budget: false
vpa: false
