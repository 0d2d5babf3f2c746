web: {memory: 300Mi}
