package checks

const ManyWorkloads = manyWorkloads
