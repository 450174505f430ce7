"""FTRL projects lazily, and remembers how far past the edge it was pushed. OGD forgets."""

import numpy as np
from matplotlib.figure import Figure

import ftrl

stream = np.repeat([1.0, -1.0], [40, 60])
figure = Figure((7, 3.5), layout="constrained")
ax = figure.subplots()
for name, kind in [("FTRL, lazy", ftrl.FTRL), ("OGD, greedy", ftrl.OGD)]:
    learner = kind(1, ftrl.Box(-1, 1), eta=0.1)
    ftrl.plot.actions(learner.run(stream, actions=True), labels=[name], ax=ax)
    print(f"{name:<11} regret {learner.regret():6.2f} <= bound {learner.regret_bound():6.2f}")
figure.savefig("lazy_against_greedy.png")
