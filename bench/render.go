package main

const (
	aVPA        = "kind: VerticalPodAutoscaler"
	aDeployment = "replicas: 3"
)

func (b *bench) renderBeside(rounds int, f fleet) (ours, baseline sample) {
	file := b.write(f)
	return inTurn(rounds,
		func() sample { return b.run(file, aVPA, f.size, b.vpagen) },
		func() sample { return b.run(file, aDeployment, f.size, b.baseline) })
}

func (b *bench) render() {
	ours, baseline := b.renderBeside(3, fleet{size: 10_000, namespace: "fleet"})
	atMost("render a stream of 10,000: time", ours.time, baseline.time, 0.2)
	atMost("… peak memory", ours.peak, baseline.peak, 0.15)
	ours, baseline = b.renderBeside(3, fleet{size: 10_000, namespace: "fleet", asResourceList: true})
	atMost("render a ResourceList of 10,000: time", ours.time, baseline.time, 0.4)
	atMost("… peak memory", ours.peak, baseline.peak, 0.35)
	ours, baseline = b.renderBeside(101, fleet{size: 1, namespace: "fleet"})
	atMost("render one workload", ours.time, baseline.time, 2)

	rendering := func(f fleet, size int) func() sample {
		f.size, f.namespace = size, "fleet"
		file := b.write(f)
		return func() sample { return b.run(file, aVPA, size, b.vpagen) }
	}
	ours, baseline = inTurn(3, rendering(fleet{withScalers: true}, 100_000), rendering(fleet{withScalers: true}, 10_000))
	tenfold("render 100,000 with HPAs and budgets", ours, baseline)
	ours, baseline = inTurn(5, rendering(fleet{withBudgets: true}, 10_000), rendering(fleet{withBudgets: true}, 1_000))
	tenfold("render 10,000, each with a matchExpressions budget", ours, baseline)
}

func tenfold(work string, large, small sample) {
	atMost(work+", against a tenth: time", large.time, small.time, 12)
	atMost("… peak memory", large.peak, small.peak, 10)
}
