memory: 900Mi
