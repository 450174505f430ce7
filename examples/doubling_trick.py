"""A rate tuned for too short a horizon goes linear. Doubling needs no horizon."""

from matplotlib.figure import Figure

import ftrl

stream = ftrl.adversaries.alternating(20_000)
rates = {"Tuned for 100": ftrl.Tuned(100, 1.0), "Doubling": ftrl.Doubling(1.0)}
traces = {}
for name, eta in rates.items():
    learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=eta)
    traces[name] = learner.run(stream, regret=True)
    print(f"{name:<13} regret {learner.regret():6.1f} <= bound {learner.regret_bound():6.1f}")

figure = Figure((7, 4), layout="constrained")
ftrl.plot.regret(traces, ax=figure.subplots())
figure.savefig("doubling_trick.png")
