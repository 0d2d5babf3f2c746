package main

// Each run's output is checked for one of these in each object.
const (
	aVPA        = "kind: VerticalPodAutoscaler"
	aDeployment = "replicas: 3"
)

func (b *bench) render() {
	b.againstKyaml(11, fleet{size: 10_000}).printTimeAndMemory("render a stream of 10,000")
	b.againstKyaml(11, fleet{size: 10_000, asResourceList: true}).printTimeAndMemory("render a ResourceList of 10,000")
	b.againstKyaml(301, fleet{size: 1}).printTime("render one workload")
	b.againstATenth(5, fleet{size: 100_000, withScalers: true}).
		printTimeAndMemory("render 100,000 with HPAs and budgets, against a tenth")
	b.againstATenth(11, fleet{size: 10_000, withBudgets: true}).
		printTimeAndMemory("render 10,000 with matchExpressions budgets, against a tenth")
}

func (b *bench) rendering(f fleet) func() sample {
	file := b.write(f)
	return func() sample { return b.run(file, aVPA, f.size, b.vpagen) }
}

func (b *bench) againstKyaml(rounds int, f fleet) comparison {
	file := b.write(f)
	return compare(rounds, b.rendering(f), func() sample { return b.run(file, aDeployment, f.size, b.baseline) })
}

func (b *bench) againstATenth(rounds int, f fleet) comparison {
	tenth := f
	tenth.size /= 10
	return compare(rounds, b.rendering(f), b.rendering(tenth))
}
