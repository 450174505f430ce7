"""The be-the-leader lemma: regret is at most the sum of f_t(x_t) - f_t(x_{t+1}), plus psi / eta."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import ftrl

Array = NDArray[np.float64]


def square(z: float) -> Callable[[Array], tuple[float, Array]]:
    return lambda x: ((x[0] - z) ** 2 / 2, x - z)


losses = [square(z) for z in np.random.default_rng(0).normal(1, 1, size=40)]
figure = Figure((7, 3.2), layout="constrained")
for ax, eta in zip(figure.subplots(1, 2, sharey=True), [np.inf, 0.2], strict=True):
    learner = ftrl.ExactFTRL(1, eta=eta)
    trace = learner.run(losses, actions=True, regret=True)
    assert trace.actions is not None
    next_actions = [*trace.actions[1:], learner.action]
    drops = np.cumsum(trace.losses - [f(x)[0] for f, x in zip(losses, next_actions, strict=True)])
    regret, bound = learner.regret(), learner.regret_bound()
    print(f"eta {eta}: regret {regret:.2f} <= bound {bound:.2f}, of which drops {drops[-1]:.2f}")

    ftrl.plot.regret(trace, ax=ax)
    ax.plot(np.arange(1, 41), drops, ".", label=r"$\sum f_t(x_t) - f_t(x_{t+1})$")
    ax.set(title=f"Losses $(x - z_t)^2 / 2$, eta = {eta}")
    ax.legend().remove()
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
figure.savefig("be_the_leader.png")
